"""How good is a classifier or diagnostic test, how sure can you be, and does it beat another?

Start with `compare`. Each name is imported on first use, so that `import rocwise` costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rocwise._messages import RocwiseWarning
from rocwise._version import __version__

if TYPE_CHECKING:
    from rocwise._api.auc_boot import auc_boot, auc_delong
    from rocwise._api.compare import compare
    from rocwise._api.cutoffs import cutoffs
    from rocwise._api.gate import gate
    from rocwise._api.simulate import create_sim_samples
    from rocwise._metrics.function import metric
    from rocwise._proc.area_results import AucInterval, RocTest
    from rocwise._proc.area_tests import ci_auc, roc_test
    from rocwise._proc.coords import coords
    from rocwise._proc.curve import RocCurve
    from rocwise._proc.diagnostic_tests import diagnostic_tests
    from rocwise._proc.roc import auc, roc
    from rocwise._proc.two_by_two import DiagnosticTests
    from rocwise._results.auc_boot import AucBoot, AucDelong
    from rocwise._results.comparison import Comparison
    from rocwise._results.cutoffs import Cutoffs
    from rocwise._results.gate import Gate

__all__ = [
    "AucBoot",
    "AucDelong",
    "AucInterval",
    "Comparison",
    "Cutoffs",
    "DiagnosticTests",
    "Gate",
    "RocCurve",
    "RocTest",
    "RocwiseWarning",
    "__version__",
    "auc",
    "auc_boot",
    "auc_delong",
    "ci_auc",
    "compare",
    "coords",
    "create_sim_samples",
    "cutoffs",
    "diagnostic_tests",
    "gate",
    "metric",
    "roc",
    "roc_test",
]

_HOMES = {
    "_api.auc_boot": ["auc_boot", "auc_delong"],
    "_api.compare": ["compare"],
    "_api.gate": ["gate"],
    "_results.gate": ["Gate"],
    "_metrics.function": ["metric"],
    "_proc.coords": ["coords"],
    "_proc.area_tests": ["ci_auc", "roc_test"],
    "_api.cutoffs": ["cutoffs"],
    "_proc.diagnostic_tests": ["diagnostic_tests"],
    "_proc.roc": ["auc", "roc"],
    "_api.simulate": ["create_sim_samples"],
    "_results.auc_boot": ["AucBoot", "AucDelong"],
    "_results.comparison": ["Comparison"],
    "_proc.curve": ["RocCurve"],
    "_proc.area_results": ["AucInterval", "RocTest"],
    "_results.cutoffs": ["Cutoffs"],
    "_proc.two_by_two": ["DiagnosticTests"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"rocwise.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'rocwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
