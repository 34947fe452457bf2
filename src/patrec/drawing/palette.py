"""Colours that stay apart for colour-blind readers, and markers and dashes as a second cue."""

from typing import Any

COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#882255", "#56b4e9"),
    *("#d55e00", "#332288", "#e3a0c8", "#222222"),
)
# Their number shares no factor with that of the colours, so 63 classes have a pair of their own.
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
_DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.2, 1.2, 1.2)))
BLUE, RED = COLOURS[0], COLOURS[5]
INK, GREY, PALE = "#222222", "#6b6b6b", "#d4d4d4"


def colour_of(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def dots(place: int, size: float = 5) -> dict[str, Any]:
    """Arguments of `Axes.plot` for the samples of a class."""
    marker = MARKERS[place % len(MARKERS)]
    edge = {"mec": "white", "mew": size / 14}
    return {"color": colour_of(place), "marker": marker, "ms": size, "ls": "none"} | edge


def stroke(place: int, **changes: Any) -> dict[str, Any]:
    """Arguments of `Axes.plot` for the curve of a class."""
    line = {"ls": _DASHES[place % len(_DASHES)], "lw": 1.7, "markevery": 0.25}
    return {**dots(place, 6), **line, **changes}
