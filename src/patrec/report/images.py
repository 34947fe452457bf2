"""The report on the segments of an image."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from PIL import Image
from scipy.ndimage import distance_transform_edt

from patrec.arrays import Array
from patrec.cluster.images.segments import Segments
from patrec.data.images import whole_image
from patrec.data.source import counted, open_source
from patrec.drawing.palette import colour_of
from patrec.report.commands import Commands, File
from patrec.report.page import Page
from patrec.report.sections.adding import add_notes, add_table
from patrec.report.verdict import Verdict

_LONGEST_SIDE = 520  # pixels; a picture of noise that size takes 1.1 MB
_MOST_NAMED = 9  # so many colours can be told apart


def image_report(
    segments: Segments,
    image: Any = None,
    *,
    data_files: Sequence[File] = (),
    options: Mapping[str, Any] | None = None,
) -> Page:
    """An image beside its segments.

    Parameters
    ----------
    segments, image
        The result of `patrec.cluster.segment_image`, and what it was given.
    data_files, options
        For the title and the suggested commands, as for `training_report`.
    """
    commands, facts, count = (
        Commands.of(None, data_files, options),
        segments.facts(),
        segments.n_clusters,
    )
    size = f"{facts['width']:,} × {facts['height']:,} pixels, by {segments.method}"
    verdict = Verdict(
        f"The image was divided into {counted(count, 'segment')} by colour and place."
    )
    verdict.say(
        f"The number was {'chosen from the image' if segments.was_chosen else 'asked for'}."
    )
    verdict.say("A segment is no object: shade can split one, and objects of one colour merge.")
    changes = {"If objects have merged, ask for more:": min(count + 2, 256)}
    changes |= {"If one is split, ask for fewer:": count - 1} if count > 2 else {}
    for text, number in changes.items():
        verdict.advise(text, commands.line("cluster", *commands.data, repeat=None, clusters=number))
    page = verdict.open(Page(commands.title("Segmentation report"), size))
    add_notes(page, "Notes on the image", segments.notes)
    page.section("The segments")
    step = -(-max(segments.labels.shape) // _LONGEST_SIDE)
    labels = segments.labels[::step, ::step]
    if image is not None:
        original = _opened(image).resize(labels.shape[::-1], Image.Resampling.BOX)
        page.figure(_picture(np.asarray(original)), "The image" + ", reduced" * (step > 1) + ".")
    page.figure(_picture(segments.colours[labels]), "Each segment in its mean colour.")
    if 1 < count <= _MOST_NAMED:
        page.figure(_numbered(labels, count), "The segments by number.")
    rows = [
        {"segment": each["cluster"], "pixels": each["size"], "share": each["share"]}
        | {"colour": each["colour"], "mean x": each["centre"]["x"], "mean y": each["centre"]["y"]}
        for each in facts["clusters"]
    ]
    formats = {"pixels": ",", "share": ".1%", "mean x": ".0f", "mean y": ".0f"}
    add_table(page, pd.DataFrame(rows), formats=formats)
    return page


def _opened(image: Any) -> Image.Image:
    if isinstance(image, str | PathLike):
        return whole_image(open_source(Path(image)))
    return Image.fromarray(np.asarray(image)).convert("RGB")


def _picture(pixels: Array, **look: Any) -> Axes:
    ax = Page.axes(4.8, float(np.clip(4.8 * len(pixels) / pixels.shape[1], 1.5, 5.5)))
    ax.imshow(pixels, interpolation="none", **look)
    ax.set_axis_off()
    return ax


def _numbered(labels: Array, count: int) -> Axes:
    """Each number stands at the point that lies deepest within its segment."""
    colours = ListedColormap([*map(colour_of, range(count))])
    ax = _picture(labels, cmap=colours, vmin=-0.5, vmax=count - 0.5)
    plate = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "linewidth": 0.5}
    for number in np.unique(labels):
        depth = distance_transform_edt(np.pad(labels == number, 1))[1:-1, 1:-1]
        y, x = np.unravel_index(depth.argmax(), depth.shape)
        ax.text(float(x), float(y), str(number), ha="center", va="center", bbox=plate)
    return ax
