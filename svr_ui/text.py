"""Numbers for people to read, and users' text made inert wherever it is shown."""

import html
import math
import re

_SHORTEST = 1e-4  # seconds: anything less would read as no time at all
_MOST_EXTRA_DIGITS = 5


def number(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "–"
    plain = f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e9 else f"{value + 0.0:.{digits}g}"
    return plain.replace("-", "−")


def adding_up(*terms: float) -> list[str]:
    """The terms of a sum and, last, its result. Where they cancel, they get the digits that the result needs."""
    result = abs(terms[-1])
    return [number(term, 3 + sum(abs(term) > result * 10**k > 0 for k in range(_MOST_EXTRA_DIGITS))) for term in terms]


def percent(share: float) -> str:
    """Never 0% for some, nor 100% for not all."""
    if not math.isfinite(share):
        return "–"
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def r_squared(value: float) -> str:
    """Never 1 for a fit that is short of perfect."""
    return ">0.999" if 0.9995 <= value < 1 else number(round(value, 3))


def duration(seconds: float) -> str:
    seconds = max(seconds, _SHORTEST)
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1e3:.{1 if seconds < 0.01 else 0}f} ms"


def for_plotly(text: str) -> str:
    """Plotly reads tags and %{…} in its labels, but shows an entity as the character that it stands for."""
    return html.escape(text if len(text) <= 60 else text[:59] + "…", quote=False).replace("%{", "%&#123;")


def for_markdown(text: str) -> str:
    """A code span: the one place where Streamlit's Markdown expands no link, image, icon or emoji."""
    if not text.strip():
        return ""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {' '.join(text.split())} {fence}"
