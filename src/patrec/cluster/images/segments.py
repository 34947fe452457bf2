"""What `segment_image` found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count as counting
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from patrec.arrays import Array
from patrec.data.source import counted, titled
from patrec.errors import InputError
from patrec.kernels.pool import blocks

if TYPE_CHECKING:
    from PIL.Image import Image

_TIFF = {"format": "TIFF", "compression": "tiff_lzw"}
_JPEG = {"format": "JPEG", "quality": 95}
_WRITERS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},
    **{".jpg": _JPEG, ".jpeg": _JPEG, ".tif": _TIFF, ".tiff": _TIFF},
    **{".bmp": {"format": "BMP"}, ".gif": {"format": "GIF"}, ".ppm": {"format": "PPM"}},
    ".webp": {"format": "WEBP", "lossless": True, "method": 0},
}


@dataclass(frozen=True)
class Segments:
    """The classes of an image.

    Attributes
    ----------
    labels : rows × columns; each pixel's class, from 0 for the largest.
    colours : classes × 3; the mean colour of each in 8-bit RGB. No two are the same.
    sizes : the pixels in each.
    centres : classes × 2; the mean column and row of each.
    method, was_chosen : how they were found, and whether their number was too.
    notes : a sentence for everything that was changed or guessed.
    """

    labels: Array = field(repr=False)
    colours: Array
    sizes: Array
    centres: Array = field(repr=False)
    method: str
    was_chosen: bool
    notes: Sequence[str] = field(repr=False)

    @classmethod
    def of(
        cls, labels: Array, pixels: Array, method: str, wanted: int | None, notes: list[str]
    ) -> Self:
        sizes, sums = np.zeros(256, np.int64), np.zeros((256, 5))
        for block in blocks(len(labels), 1 + 2**18 // labels.shape[1]):
            some, places = labels[block].astype(np.intp).ravel(), np.indices(labels[block].shape)
            sizes += np.bincount(some, minlength=256)
            values = [*pixels[block].transpose(2, 0, 1), places[1], places[0] + block.start]
            sums += np.transpose([np.bincount(some, each.ravel(), 256) for each in values])
        order = np.argsort(-sizes, kind="stable")
        kept = order[: np.count_nonzero(sizes)]
        means = sums[kept] / sizes[kept, None]
        if wanted not in (None, len(kept)):
            notes = [*notes, f"{method} made {counted(len(kept), 'cluster')}, not {wanted}."]
        labels = order.argsort().astype(np.uint8)[labels]
        colours = _all_different(means[:, :3].round().astype(np.uint8))
        return cls(labels, colours, sizes[kept], means[:, 3:], method, wanted is None, notes)

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    def image(self) -> "Image":
        """In RGB, with each class in its colour."""
        from PIL import Image

        image = Image.fromarray(self.labels).convert("P")
        image.putpalette(self.colours.tobytes())
        return image.convert("RGB")

    def write(self, file: BinaryIO, name: Path) -> None:
        """The `image`, in the format that the end of `name` stands for."""
        try:
            self.image().save(file, **writer_for(name))
        except ValueError as error:  # some formats limit the sides
            raise InputError(f"Cannot write {name}: {error}. Use .png.") from None

    def facts(self) -> dict[str, Any]:
        """The summary as plain data, ready for JSON."""
        clusters = [
            {
                "cluster": cluster,
                "size": size,
                "share": size / self.labels.size,
                "colour": f"#{self.colours[cluster].tobytes().hex()}",
                "centre": dict(zip("xy", self.centres[cluster].round(1).tolist(), strict=True)),
            }
            for cluster, size in enumerate(self.sizes.tolist())
        ]
        height, width = self.labels.shape
        facts = {"width": width, "height": height, "method": self.method}
        return facts | {
            "n_clusters": len(clusters),
            "clusters": clusters,
            "warnings": [*self.notes],
        }

    def summary(self) -> str:
        """What was found, in plain words."""
        facts, how = self.facts(), "chosen from the image" if self.was_chosen else "asked for"
        lines = [
            ("Image", f"{facts['width']} × {facts['height']} pixels"),
            ("Clusters", f"{self.n_clusters}, by {self.method}; the number was {how}"),
        ]
        for each in facts["clusters"]:
            text = "{share:.1%} of the pixels, colour {colour}, around x {x:.0f}, y {y:.0f}"
            lines.append((f"Cluster {each['cluster']}", text.format(**each, **each["centre"])))
        return titled(lines)


def writer_for(name: Path) -> dict[str, Any]:
    """Pillow's options. A name without an ending, such as a pipe's, gets PNG."""
    if (writer := _WRITERS.get(name.suffix.lower() or ".png")) is None:
        raise InputError(f"{name} is to hold an image. End its name in {', '.join(_WRITERS)}.")
    return writer


def name_beside(image: Path) -> Path:
    """photo-segmented.png for photo.jpg, or else the first such name that no file has."""
    ends = (f"-{number}" * (number > 1) for number in counting(1))
    names = (image.with_name(f"{image.stem}-segmented{end}.png") for end in ends)
    return next(name for name in names if not (name.exists() or name.is_symlink()))


def _all_different(colours: Array) -> Array:
    """Classes that differ only in position must still be told apart."""
    seen = set()
    for colour in colours:
        blue = int(colour[2])
        for change in range(256):
            colour[2] = blue ^ change
            if colour.tobytes() not in seen:
                break
        seen.add(colour.tobytes())
    return colours
