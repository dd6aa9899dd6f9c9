"""Prints pip constraints that hold each dependency, and the named extras', at its lower bound."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = [line for name in sys.argv[1:] for line in project["optional-dependencies"][name]]
for requirement in project["dependencies"] + extras:
    # A constraint cannot name extras.
    name, _, version = re.sub(r"\[.*\]", "", requirement).partition(">=")
    if version:
        print(f"{name}=={version}")
    elif name != project["name"]:
        sys.exit(f"pyproject.toml gives no lower bound for {requirement!r}.")
