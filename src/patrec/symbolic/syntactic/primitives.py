"""Strings of primitives: slope symbols from signals, and Freeman's chain codes from outlines."""

from itertools import groupby
from typing import Any

import numpy as np
from scipy import ndimage

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require, require_count
from patrec.symbolic.syntactic.productions import LONGEST_STRING

# (x, y) of the codes 0 to 7, with y upwards.
_STEPS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
_CODES = np.array([[5, 4, 3], [6, -1, 2], [7, 0, 1]])  # at [x + 1, y + 1]
_STEPS_AROUND = 64  # for points that lie on no grid


def slope_symbols(
    signal: Any,
    width: int = 1,
    *,
    flat: float | str = "auto",
    steep: float | None = None,
    merge: bool = False,
) -> str:
    """A symbol for each stretch of a signal: "u" up, "d" down, "f" flat; "U" and "D" if steep.

    Parameters
    ----------
    width
        The steps in a stretch, whose slope is fitted by least squares. The last may be shorter.
    flat, steep
        Slopes, in the signal's units for each step. "auto" is a quarter of this signal's
        root-mean-square slope; give a number where signals are to be told apart by their size.
    merge
        Write a run of like symbols once.

    Examples
    --------
    >>> slope_symbols([0, 0, 1, 5, 5, 4, 3]), slope_symbols([0, 0, 1, 5, 5], flat=0.5, steep=2)
    ('fuufdd', 'fuUf')
    """
    values = _numbers(signal, "signal")
    values = values[:, 0] if values.shape[1:] == (1,) else values
    require(values.ndim == 1 and len(values) > 1, "signal must be one channel of 2 or more values.")
    require_count("width", width)
    require_number("flat", flat, zero=True, auto=True)
    if steep is not None:
        require_number("steep", steep)
        require(is_auto(flat) or steep > float(flat), "steep must be larger than flat.")
    changes, width = np.diff(values), min(width, len(values))
    # A least-squares slope is a mean of the changes, with parabolic weights.
    stretches, places = np.divmod(np.arange(len(changes)), width)
    weights = (places + 1.0) * (np.bincount(stretches)[stretches] - places)
    slopes = np.bincount(stretches, weights * changes) / np.bincount(stretches, weights)
    limit = np.sqrt(np.mean(slopes**2)) / 4 if is_auto(flat) else float(flat)
    sizes = np.where(np.abs(slopes) > (steep or np.inf), 2, np.abs(slopes) > limit)
    symbols = _text(np.where(slopes > 0, 2 + sizes, 2 - sizes), "DdfuU")
    return "".join(symbol for symbol, _ in groupby(symbols)) if merge else symbols


def chain_code(
    points: Any, *, directions: int = 8, spacing: float | str = "auto", closed: bool = False
) -> str:
    """The steps along a line through (x, y) points: "0" is east, and the codes turn anticlockwise.

    Parameters
    ----------
    directions
        8 or 4.
    spacing
        Of the grid, which has a node at the first point. "auto" is 1 for whole numbers, and else a
        64th of the line's length.
    closed
        Return to the first point.

    Examples
    --------
    >>> chain_code([(0, 0), (2, 0), (2, 2)], closed=True)
    '002255'
    """
    _check_directions(directions)
    require_number("spacing", spacing, auto=True)
    line = _numbers(points, "points")
    require(
        line.shape[1:] == (2,) and len(line) > 0,
        "points must be a list of (x, y). For a picture, use outline_code.",
    )
    is_on_grid = (line == np.rint(line)).all()
    line = (np.r_[line, line[:1]] if closed else line) - line[0]
    if is_auto(spacing):
        length = np.hypot(*np.diff(line, axis=0).T).sum()
        spacing = 1 if is_on_grid or not length else length / _STEPS_AROUND
    with np.errstate(over="ignore", invalid="ignore"):
        line = line / float(spacing)
        along = np.append(0, np.abs(np.diff(line, axis=0)).max(axis=1).cumsum())
    _check_length(along[-1], "Give a larger spacing.")
    if directions == 8 and (line != np.rint(line)).any():
        # One point a cell: closer ones would turn each diagonal step into two straight ones.
        marks = np.append(np.arange(0, along[-1]), along[-1])
        line = np.column_stack([np.interp(marks, along, axis) for axis in line.T])
    moves = np.diff(np.rint(line), axis=0)
    counts = np.abs(moves).max(axis=1) if directions == 8 else np.abs(moves).sum(axis=1)
    _check_length(counts.sum(), "Give a larger spacing.")
    counts = counts.astype(np.int64)
    each, total = np.repeat(moves, counts, axis=0), np.repeat(counts, counts)[:, None]
    done = np.arange(len(each))[:, None] - np.repeat(counts.cumsum() - counts, counts)[:, None]
    share = np.abs(each) / total
    steps = np.floor((done + 1) * share + 0.5) - np.floor(done * share + 0.5)
    if directions == 4:
        steps[:, 1] = 1 - steps[:, 0]
    x, y = (steps * np.sign(each)).astype(np.int64).T
    return _text(_CODES[x + 1, y + 1] // (8 // directions), "01234567")


def outline_code(image: Any, *, directions: int = 8) -> str:
    """The chain code around a binary image's largest object, clockwise from its first pixel.

    The object is what is not 0, and row 0 is the top. Holes are ignored, and one pixel gives "".
    With 4 directions, pixels that only touch at a corner belong to different objects.

    >>> outline_code([[0, 1, 0], [1, 1, 1], [0, 1, 0]])
    '7531'
    """
    _check_directions(directions)
    pixels = _numbers(image, "image")
    require(pixels.ndim == 2, "image must be rows × columns, without colour channels.")
    require(pixels.any(), "image has no object: every pixel is 0.")
    require(
        ((pixels == 0) | (pixels == pixels.max())).all(),
        "image must be 0 outside the object and one value inside. Give image > threshold.",
    )
    objects = ndimage.label(pixels != 0, np.ones((3, 3)) if directions == 8 else None)[0]
    largest = np.pad(objects == 1 + np.bincount(objects.ravel())[1:].argmax(), 1)
    inside, first = largest.tobytes(), int(largest.argmax())
    offsets = [x - y * largest.shape[1] for x, y in _STEPS[:: 8 // directions]]
    place, heading, codes = first, 0, list[int]()
    while True:  # Moore's tracing: keep the outside on the left
        turns = ((heading + directions // 4 - turn) % directions for turn in range(directions))
        heading = next((code for code in turns if inside[place + offsets[code]]), -1)
        if heading < 0 or (codes and (place, heading) == (first, codes[0])):
            return "".join(map(str, codes))
        codes.append(heading)
        place += offsets[heading]
        if len(codes) > LONGEST_STRING:
            _check_length(len(codes), "Shrink the image.")


def shape_number(code: str, *, directions: int = 8) -> str:
    """A closed chain code's turns, begun where they read smallest.

    It is the same wherever the outline starts, and however it is turned by right angles.

    >>> shape_number("003221", directions=4)
    '033033'
    """
    _check_directions(directions)
    require(
        isinstance(code, str) and set(code) <= set("01234567"[:directions]),
        f"code must be a string of the digits 0 to {directions - 1}.",
    )
    headings = np.array([*map(int, code)], np.int64)
    twice = 2 * _text((headings - np.roll(headings, 1)) % directions, "01234567")
    best, rival, matched = 0, 1, 0  # the least rotation, in linear time
    while rival < len(code) and matched < len(code):
        ours, theirs = twice[best + matched], twice[rival + matched]
        if ours == theirs:
            matched += 1
        elif ours < theirs:
            rival, matched = rival + matched + 1, 0
        else:
            best = max(rival, best + matched + 1)
            rival, matched = best + 1, 0
    return twice[best : best + len(code)]


def _numbers(values: Any, name: str) -> FloatArray:
    try:
        require(not np.iscomplexobj(values), "")
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be one array of real numbers.") from None
    require(np.isfinite(numbers).all(), f"{name} has gaps or infinities. Fill or remove them.")
    require((np.abs(numbers) < 1e100).all(), f"{name} has values beyond 1e100. Use larger units.")
    return numbers


def _text(codes: IntArray, symbols: str) -> str:
    return np.frombuffer(symbols.encode(), np.uint8)[codes].tobytes().decode()


def _check_directions(directions: Any) -> None:
    require(
        isinstance(directions, int | np.integer) and directions in (4, 8), "directions is 8 or 4."
    )


def _check_length(length: float, remedy: str) -> None:
    require(
        length <= LONGEST_STRING,
        f"The code has more than {LONGEST_STRING:,} symbols, which is the limit. {remedy}",
    )
