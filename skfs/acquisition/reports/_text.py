"""Names, amounts and trees as text."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple


class Line(NamedTuple):
    """One line of an outline, and those that hang under it."""

    text: str
    under: Sequence["Line"] = ()


def one_line(value: Any) -> str:
    """Spell a name or a label, with line breaks and other unseen characters escaped."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def amount(value: float, digits: int = 4) -> str:
    """Give so many significant digits, and a large number whole."""
    whole = 10**digits - 1 <= abs(value) < 1e12
    return f"{value:.0f}" if whole else f"{value:.{digits}g}"


def percent(share: float) -> str:
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def outline(lines: Sequence[Line], indent: str | None = None) -> Iterator[str]:
    """Draw lines and all that hangs under them, as the branches of a tree."""
    for at, line in enumerate(lines, start=1):
        stem, trunk = ("`-- ", "    ") if at == len(lines) else ("|-- ", "|   ")
        yield ("" if indent is None else indent + stem) + one_line(line.text)
        yield from outline(line.under, "" if indent is None else indent + trunk)
