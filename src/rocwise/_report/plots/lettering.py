"""Users' names in a picture: never markup, never too long, and in a font that has their letters."""

from functools import cache
from unicodedata import bidirectional

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from rocwise._report.document import printable
from rocwise._report.numbers import with_span

_LONGEST = 44


def short(name: object, longest: int = _LONGEST) -> str:
    """Cut from the middle, since long names tend to differ at their ends."""
    text = _drawable(printable(str(name)))
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"
    # Without these marks, the numbers after a Hebrew or Arabic name would run from right to left.
    backwards = not text.isascii() and any(bidirectional(letter) in ("R", "AL") for letter in text)
    return f"\N{LEFT-TO-RIGHT MARK}{text}\N{LEFT-TO-RIGHT MARK}" if backwards else text


def with_limits(estimate: float, lower: float | None = None, upper: float | None = None) -> str:
    return with_span(estimate, lower, upper).replace("-", "\N{MINUS SIGN}")


def literal(text: Text) -> None:
    """Have a text drawn as it is written."""
    text.set_parse_math(False)
    text.set_usetex(False)
    words = _drawable(text.get_text())
    text.set_text(words)
    if words.isascii():
        return
    own = _letters(font_manager.findfont(text.get_fontproperties()))
    families = (_family_with(c) for c in set(words) if ord(c) not in own and c != "\n")
    fallbacks = {family for family in families if family}
    if fallbacks:
        text.set_fontweight("normal")  # They were chosen at this weight, and may have no other.
    text.set_fontfamily([*text.get_fontfamily(), *sorted(fallbacks, key=_preference)])


def _drawable(words: str) -> str:
    """Escape the letters that no font has. Done before drawing, as ticks renew their own texts."""
    return "".join(c if c.isascii() or _family_with(c) else ascii(c)[1:-1] for c in words)


@cache
def _family_with(letter: str) -> str | None:
    plain = (f for f in font_manager.fontManager.ttflist if (f.style, f.weight) == ("normal", 400))
    for font in sorted(plain, key=lambda font: _preference(font.name)):
        if ord(letter) in _letters(font.fname):
            return font.name
    return None


def _preference(family: str) -> tuple[bool, bool, str]:
    """Sans-serif first. Last come the placeholders of Matplotlib and macOS, for every letter."""
    return "LastResort" in family.replace(" ", ""), "Sans" not in family, family


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(str(path)).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list outlives fonts that are removed.
        return frozenset()
