"""Images as rows of pixels in [0, 1]. The column names carry the size and the colours."""

import io
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data.dataset import Dataset, Layout
from patrec.data.formats import suffix_of
from patrec.data.listing import Catalogue, file_details
from patrec.data.roles import Request
from patrec.data.samples import described
from patrec.data.source import Source, counted, listed, open_source
from patrec.errors import InputError
from patrec.limits import MOST_COLUMNS

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_PIXELS = 120_000_000  # of one image; the largest phone cameras have 108 million
MOST_VALUES = MOST_COLUMNS // 5  # of one image, once it is scaled down
COLOURS = ("red", "green", "blue")

_NETPBM = {".pgm", ".ppm", ".pbm", ".pnm"}  # Their first bytes, such as P1, may be a column's name.
SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp", *_NETPBM}
_FORMATS = ["PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP", "PPM"]
_MAGIC = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0\0\0\0|RIFF....WEBP"
)
_PIXEL = re.compile(r"r([0-9]{1,6})c([0-9]{1,6})(?:_(red|green|blue))?")
_ORIENTATION = 0x0112


class Grid(NamedTuple):
    height: int
    width: int
    has_colour: bool

    def names(self) -> list[str]:
        ends = [f"_{colour}" for colour in COLOURS] if self.has_colour else [""]
        rows, columns = range(1, self.height + 1), range(1, self.width + 1)
        return [f"r{row}c{column}{end}" for row in rows for column in columns for end in ends]

    def values(self) -> int:
        return self.height * self.width * (3 if self.has_colour else 1)

    def __str__(self) -> str:
        return f"{self.width} × {self.height} pixels in {'colour' if self.has_colour else 'grey'}"


def grid_of(names: list[str]) -> Grid | None:
    """The image that these columns are pixels of, if they are."""
    pixels = [pixel for name in names if (pixel := _PIXEL.fullmatch(name))]
    if not pixels:
        return None
    height, width = (max(int(pixel[axis]) for pixel in pixels) for axis in (1, 2))
    return Grid(height, width, any(pixel[3] for pixel in pixels))


def is_image(source: Source) -> bool:
    return _MAGIC.match(source.data) is not None or suffix_of(source.name) in _NETPBM


def read_image(source: Source, path: Path, request: Request) -> Dataset:
    catalogue = Catalogue(Source(source.name), path.parent, file_details([path.name], {}))
    return read_images(catalogue, request, source)


def read_images(catalogue: Catalogue, request: Request, lone: Source | None = None) -> Dataset:
    source, files, layout = catalogue.source, catalogue.files, request.layout

    def sources() -> Iterator[Source]:
        return iter([lone]) if lone else (open_source(catalogue.root / file) for file in files)

    grid = _trained_grid(source, layout) if layout else _common_grid(sources())
    source.check_size(columns=grid.values(), cells=len(files) * grid.values())
    pixels = np.empty((len(files), grid.values()))
    changed = defaultdict(list)
    for row, file, each in zip(pixels, files, sources(), strict=True):
        with _opened(each) as image:
            changes = _changes(image, grid)
            row[:] = _pixels(image, grid).ravel()
        for change in changes:
            changed[change].append(file)
    for change, names in changed.items():
        source.note(f"{counted(len(names), 'image')} {change} ({listed(names)}).")
    X = pd.DataFrame(pixels, columns=grid.names(), copy=False)
    X = X[list(layout.columns)] if layout else X
    request = replace(request, group=request.group or catalogue.group)
    label = catalogue.label_among(list(catalogue.details.columns), request)
    data = described(source, X, catalogue.details, request, label, catalogue.amounts)
    return replace(data, order=(*grid.names(), *data.order))


def on_one_grid(paths: list[Path], parts: list[Dataset]) -> list[Dataset]:
    """Images from several folders get the size of the first, and colour if any have it."""
    grids = [grid_of(part.columns) if "file" in part.order else None for part in parts]
    found = [g for g, part in zip(grids, parts, strict=True) if g and g.names() == part.columns]
    if len(found) < len(parts):
        return parts
    common = _fitted(found[0]._replace(has_colour=any(grid.has_colour for grid in found)))
    Source(str(paths[-1])).check_size(cells=common.values() * sum(len(part.X) for part in parts))
    matched = []
    for path, part, grid in zip(paths, parts, found, strict=True):
        if grid != common:
            images = part.X.to_numpy().reshape(len(part.X), grid.height, grid.width, -1)
            X = pd.DataFrame([_on_grid(image, common).ravel() for image in images])
            note = f"{path}: the images are brought to {common}, like the others."
            part = replace(part, X=X.set_axis(common.names(), axis=1), notes=(*part.notes, note))
        matched.append(part)
    return matched


def _trained_grid(source: Source, layout: Layout) -> Grid:
    grid = grid_of([*layout.columns, *layout.unused])
    if grid:
        source.check_size(columns=grid.values())
    if grid is None or not set(layout.columns) <= set(grid.names()):
        raise source.error(
            f"holds pixels, but the model was trained on {listed(layout.columns)}. "
            "Give it data like that, or train on images."
        )
    return grid


def _common_grid(sources: Iterator[Source]) -> Grid:
    sizes: Counter[tuple[int, int]] = Counter()
    has_colour = False
    for source in sources:
        with _opened(source) as image:
            sizes[_upright_size(image)] += 1
            has_colour = has_colour or _has_colour(image)
    return _fitted(Grid(*sizes.most_common(1)[0][0], has_colour))


def _fitted(grid: Grid) -> Grid:
    scale = min(1.0, (MOST_VALUES / grid.values()) ** 0.5)
    height, width = (max(1, min(int(side * scale), MOST_VALUES)) for side in grid[:2])
    return Grid(height, width, grid.has_colour)


@contextmanager
def _opened(source: Source) -> Iterator["Image"]:
    from PIL import Image, UnidentifiedImageError

    too_large = source.error(f"has more than {MOST_PIXELS:,} pixels, the limit. Scale it down.")
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about the size and odd metadata
            Image.open(io.BytesIO(source.data), formats=_FORMATS) as image,
        ):
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception as error:  # Pillow's decoders raise errors of many types for damaged files.
        cause = "" if isinstance(error, UnidentifiedImageError) else f" ({error})"
        raise source.error(
            f"cannot be read as an image{cause}. Save it again as PNG, or remove it."
        ) from None


def _upright_size(image: "Image") -> tuple[int, int]:
    # Pillow turns a TIFF file by itself.
    is_turned = image.format != "TIFF" and image.getexif().get(_ORIENTATION) in (5, 6, 7, 8)
    return (image.width, image.height) if is_turned else (image.height, image.width)


def _is_deep(image: "Image") -> bool:
    return image.mode[0] in "IF"


def _has_colour(image: "Image") -> bool:
    if _is_deep(image) or image.mode in ("1", "L", "LA"):
        return False
    red, green, blue = (band.tobytes() for band in _opaque(image).convert("RGB").split())
    return not red == green == blue


def _changes(image: "Image", grid: Grid) -> list[str]:
    is_several = getattr(image, "is_animated", False) and image.format != "MPO"
    changes = {
        f"resized to {grid}": _upright_size(image) != grid[:2],
        "with several frames read by the first": is_several,
        "turned grey, as the model's were": not grid.has_colour and _has_colour(image),
        "with transparent parts laid on white": image.has_transparency_data
        and not _is_deep(image)
        and image.convert("RGBA").getchannel("A").getextrema() != (255, 255),
    }
    return [change for change, is_made in changes.items() if is_made]


def _opaque(image: "Image") -> "Image":
    from PIL import Image

    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _pixels(image: "Image", grid: Grid) -> FloatArray:
    from PIL import Image, ImageOps

    side = 4 * max(grid[:2])
    image.draft(None, (side, side))  # A large JPEG decodes much faster at a fraction of its size.
    image = ImageOps.exif_transpose(image) or image
    if not _is_deep(image):
        image = _opaque(image).convert("RGB" if grid.has_colour else "L")
        image = image.resize((grid.width, grid.height), Image.Resampling.BILINEAR)
        return np.asarray(image, np.float64) / 255
    values = np.asarray(image) / (1.0 if image.mode == "F" else 65535.0)
    if not (values.min() >= 0 and values.max() <= 1):
        raise ValueError("its values neither fit 16 bits nor lie between 0 and 1")
    return _on_grid(values[..., None], grid)


def _on_grid(values: FloatArray, grid: Grid) -> FloatArray:
    """An image of rows × columns × bands at the grid's size, with one band repeated for colour."""
    from PIL import Image

    if values.shape[:2] != grid[:2]:
        bands = [Image.fromarray(band.astype(np.float32)) for band in np.moveaxis(values, 2, 0)]
        size = grid.width, grid.height
        resized = [np.asarray(band.resize(size, Image.Resampling.BILINEAR)) for band in bands]
        values = np.dstack(resized).astype(np.float64).clip(0, 1)
    return np.broadcast_to(values, (grid.height, grid.width, 3 if grid.has_colour else 1))


def is_image_file(path: Path) -> bool:
    """By its name or its first bytes. A pipe is not looked into, as that would use it up."""
    if path.suffix.lower() in SUFFIXES and not path.is_dir():
        return True
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return _MAGIC.match(file.read(16)) is not None
    return False


def whole_image(source: Source) -> "Image":
    """The image upright and at its full size, in 8-bit RGB. Notes go to `source`."""
    from PIL import Image, ImageOps

    with _opened(source) as image:
        for change in _changes(image, Grid(*_upright_size(image), has_colour=True)):
            source.note(f"{counted(1, 'image')} {change}.")
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if not _is_deep(image):
            opaque = _opaque(image)
            return opaque if opaque.mode == "RGB" else opaque.convert("RGB")
        # A camera may use only 10 or 12 of the 16 bits, and would then look black.
        values = np.array(image, np.float32)
        values[np.isinf(values)] = np.nan
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        source.note(f"its values, {low:.6g} to {high:.6g}, are stretched from black to white.")
        values -= low
        values *= 255 / (high - low or 1)
        return Image.fromarray(np.nan_to_num(values, copy=False).round().astype(np.uint8)).convert(
            "RGB"
        )
