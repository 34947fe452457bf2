"""Image segmentation by clustering colour and position."""

import math
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import Array, FloatArray, IntArray
from patrec.cluster.analysis.finding import checked_count
from patrec.cluster.analysis.methods import METHODS, method_name, some_rows
from patrec.cluster.base import count_distinct
from patrec.cluster.cmeans import CMeans
from patrec.cluster.images.colours import smoothed, to_lab
from patrec.cluster.images.pixels import enlarged, without_specks
from patrec.cluster.images.segments import Segments
from patrec.data.images import MOST_PIXELS, whole_image
from patrec.data.source import counted, open_source
from patrec.errors import DataNote
from patrec.stats.validation import require, seed_from

if TYPE_CHECKING:
    from PIL.Image import Image

_WORKED_PIXELS, _FITTED_PIXELS = 400_000, 6000
_FEWEST_FOR_GRAIN = 1000  # pixels; in a smaller image each one is meant
_MOST_GIVEN, _MOST_CHOSEN = 256, 16
_NOTICEABLE = 2.3
_LIGHTNESS = 0.5  # light and shade say less of an object than its hue does
_PRICE = 0.14  # of one more class, in ln J


def segment_image(
    image: Any,
    *,
    method: str = "cmeans",
    n_clusters: int | Literal["auto"] = "auto",
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Segments:
    """Sort an image's pixels into classes by their colour and position.

    Colours are in L*a*b*, with lightness halved and grain smoothed. The number of classes c is that
    with the least ln(J + 2.3²) + 0.14·c, where J is the mean squared distance of a pixel, and of
    one nearby, to its class's colour. Position is then given half the variance that is left in
    colour, so it decides where colour leaves doubt.

    Parameters
    ----------
    image
        A path, or an array of 8-bit values: rows × columns, or rows × columns × 3.
    method, n_clusters, random_state, n_jobs
        As for `find_clusters`. There may be up to 256 classes.

    Examples
    --------
    >>> segment_image(np.array([[0, 0, 200], [0, 0, 200]], np.uint8)).labels
    array([[0, 0, 1],
           [0, 0, 1]], dtype=uint8)
    """
    name, count, seed = method_name(method), checked_count(n_clusters), seed_from(random_state)
    require((count or 1) <= _MOST_GIVEN, f"An image takes up to {_MOST_GIVEN} clusters.")
    pixels, reduced, step, notes = _pixels(image)
    height, width = reduced.shape[:2]
    require(
        (count or 1) <= height * width,
        f"Cannot make {count} clusters of {counted(height * width, 'pixel')}. Ask for fewer.",
    )
    colours = to_lab(reduced.reshape(-1, 3)).reshape(reduced.shape)
    colours[..., 0] *= _LIGHTNESS
    if height * width >= _FEWEST_FOR_GRAIN:
        colours = smoothed(smoothed(colours))
    rows = np.arange(height * width)[some_rows(height * width, _FITTED_PIXELS, seed)]
    by_colour = _by_colour(colours, rows, count, seed, n_jobs)
    places = np.indices((height, width), np.float64).reshape(2, -1).T
    variance = by_colour.inertia_ / len(by_colour.labels_) + _NOTICEABLE**2
    places *= math.sqrt(variance / 2 / ((height**2 + width**2) / 12))
    features, found = np.hstack([colours.reshape(-1, 3), places]), len(by_colour.cluster_centers_)
    if name == "cmeans" and count in (None, found):
        # From the colours' own clusters, or position could split a large one and lose a small one.
        some = features[rows]
        starts = np.array([some[by_colour.labels_ == each].mean(axis=0) for each in range(found)])
        model = CMeans(found, init=starts, n_jobs=n_jobs).fit(some)
    else:
        model = METHODS[name].fit(features[rows], count or found, seed, n_jobs)
    labels = (
        model.predict(features).clip(max=_MOST_GIVEN - 1).astype(np.uint8).reshape(height, width)
    )
    cleaned = without_specks(labels)
    if np.count_nonzero(np.bincount(cleaned.ravel())) == np.count_nonzero(
        np.bincount(labels.ravel())
    ):
        labels = cleaned  # or else the specks are a class
    segments = Segments.of(
        enlarged(labels, reduced, pixels, step, n_jobs), pixels, name, count, notes
    )
    for note in segments.notes:
        warnings.warn(note, DataNote, stacklevel=2)
    return segments


def _pixels(given: Any) -> tuple[Array, Array, int, list[str]]:
    """The pixels; their means over squares of some side; that side; and notes."""
    notes: list[str] = []
    if isinstance(given, str | os.PathLike):
        source = open_source(Path(given))
        image, notes = whole_image(source), source.notes
    else:
        image = _as_image(np.asarray(given))
    area, longest = image.width * image.height, max(image.size)
    step = math.ceil(max(math.sqrt(area / _WORKED_PIXELS), min(longest / _WORKED_PIXELS, 300)))
    return np.asarray(image), np.asarray(image.reduce(step)), step, notes


def _as_image(array: Array) -> "Image":
    from PIL import Image

    require(
        array.dtype == np.uint8
        and array.ndim > 1
        and array.shape[2:] in ((), (3,))
        and array.size > 0,
        "image must be a path, or a uint8 array of rows × columns or rows × columns × 3.",
    )
    require(
        array[..., 0].size <= MOST_PIXELS if array.ndim == 3 else array.size <= MOST_PIXELS,
        f"The image has more than {MOST_PIXELS:,} pixels, the limit. Scale it down.",
    )
    return Image.fromarray(array).convert("RGB")


def _by_colour(
    colours: FloatArray, rows: IntArray, count: int | None, seed: int, n_jobs: int | None
) -> CMeans:
    """Fitted to these rows of the image's colours."""
    height, width = colours.shape[:2]
    down, right = np.divmod(rows, width)
    some = beside = colours[down, right]
    if height * width >= _FEWEST_FOR_GRAIN:  # four away, where smoothing has not reached
        is_right = (np.arange(len(rows)) % 2 == 0) & (width > 4) | (height <= 4)
        beside = colours[
            np.minimum(down + 4 * ~is_right, height - 1),
            np.minimum(right + 4 * is_right, width - 1),
        ]
        steps = np.square(beside - some).sum(axis=1, keepdims=True)
        beside = np.where(steps <= 25 * np.median(steps), beside, some)  # not across an edge

    def fitted(count: int) -> CMeans:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return CMeans(count, random_state=seed, n_jobs=n_jobs).fit(some)

    def cost(model: CMeans) -> float:
        # Splitting mere grain brings a centre as much nearer to a pixel as it takes it from others.
        centres = model.cluster_centers_
        misfit = model.inertia_ + np.square(beside - centres[model.labels_]).sum()
        return math.log(misfit / len(some) / 2 + _NOTICEABLE**2) + _PRICE * len(centres)

    if count:
        return fitted(count_distinct(some, count))
    return min((fitted(each + 1) for each in range(count_distinct(some, _MOST_CHOSEN))), key=cost)
