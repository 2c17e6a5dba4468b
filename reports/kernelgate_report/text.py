"""Names and numbers as the pages, plots and Markdown show them."""

import hashlib
import math
import re
import unicodedata

ABSENT = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


def printable(text: str) -> str:
    """Control characters, which XML forbids or which reorder text, appear as escapes."""
    if text.isprintable():
        return text
    hidden = {"Cc", "Cf", "Cs", "Cn"}
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char) in hidden else char for char in text
    )


def shortened(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "\N{HORIZONTAL ELLIPSIS}"


def markdown(text: str) -> str:
    """One line of code, in which no markup, link, mention or table border takes effect."""
    line = " ".join(printable(str(text)).split()).replace("|", "\N{DIVIDES}")
    fence = "`" * (1 + max((len(run) for run in re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if line else ""


def code_block(text: str) -> str:
    return "\n".join("    " + line for line in printable(text).splitlines())


def slug(*names: str) -> str:
    """A file name or anchor that is safe anywhere, and the same in every report."""
    readable = re.sub("[^a-z0-9_]+", "-", names[0].lower()).strip("-")[:40] or "x"
    if names == (readable,):
        return readable
    return f"{readable}-{hashlib.sha256(repr(names).encode()).hexdigest()[:12]}"


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key under which rows=16 comes before rows=128."""
    return [
        (len(part), part) if index % 2 else (0, part) for index, part in enumerate(re.split(r"(\d+)", text))
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def figures(value: float | None, digits: int = 3) -> str:
    """At least that many significant digits, and never an exponent."""
    if value is None:
        return ABSENT
    decimals = digits - 1 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:,.{max(0, decimals)}f}"


def time_unit(microseconds: float) -> tuple[float, str]:
    """The microseconds in the unit that suits a time, and its name."""
    for size, name in ((1e6, "s"), (1e3, "ms"), (1.0, "\N{MICRO SIGN}s")):
        if microseconds >= size:
            return size, name
    return 1e-3, "ns"


def duration(microseconds: float | None) -> str:
    if microseconds is None:
        return ABSENT
    size, name = time_unit(microseconds)
    return f"{figures(microseconds / size)}\N{NO-BREAK SPACE}{name}"


def change(ratio: float | None) -> str:
    """A ratio of times as a signed percentage."""
    return ABSENT if ratio is None else f"{100 * (ratio - 1):+,.1f}%".replace("-", MINUS)


def short_commit(commit: str) -> str:
    return re.sub("^([0-9a-f]{8})[0-9a-f]+", r"\1", commit)


def moment(date: str) -> str:
    return re.sub(r"T(\d\d:\d\d):\d\dZ$", r" \1 UTC", date)
