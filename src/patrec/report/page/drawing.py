"""A Matplotlib figure as SVG that can stand inside a page, beside others."""

import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from xml.etree import ElementTree

import matplotlib
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, QuadMesh
from matplotlib.figure import Figure

from patrec.report.page.cells import printable

MAX_SHAPES = 400  # on one Axes; more become a picture
MAX_VERTICES = 6_000
PICTURE_DPI = 150
SETTINGS = {"svg.fonttype": "none", "svg.image_inline": True, "svg.hashsalt": "patrec"}

_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings belong to the whole process
_REFERENCE = re.compile(r"(?<=url\(#)[^)]+|(?<=^#).+")
_LONG_DECIMAL = re.compile(r"(\.\d\d)\d+")
_FONT_FAMILY = re.compile(r"font-family:[^;]*sans-serif;?")  # the page names its own, with CJK


@dataclass(frozen=True)
class Drawing:
    svg: Markup
    width: float
    """In points."""


def drawn(plot: Axes | Figure, name: str) -> Drawing:
    """`name` starts every id, so it must be the only one on its page."""
    figure = plot.figure.figure if isinstance(plot, Axes) else plot
    text = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with _ONE_AT_A_TIME, matplotlib.rc_context(SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has the glyph
        with _flattened(figure):
            figure.savefig(text, format="svg", dpi=PICTURE_DPI, metadata=no_metadata)
    root = ElementTree.fromstring(printable(text.getvalue()))
    width = float(root.attrib["viewBox"].split()[2])
    root.attrib = {"viewBox": root.attrib["viewBox"]}
    _shrink(root)
    _rename(root, name)
    return Drawing(Markup(ElementTree.tostring(root, encoding="unicode")), width)


@contextmanager
def _flattened(figure: Figure) -> Iterator[None]:
    dense = [each for ax in figure.axes for each in _dense(ax) if not each.get_rasterized()]
    for artist in dense:
        artist.set_rasterized(True)
    try:
        yield
    finally:
        for artist in dense:
            artist.set_rasterized(False)


def _dense(ax: Axes) -> Iterator[Artist]:
    """The layers that would be larger as shapes than as a picture."""
    if sum(map(_shapes, ax.collections)) > MAX_SHAPES or _vertices(ax) > MAX_VERTICES:
        yield from ax.collections
    marked = (line for line in ax.lines if line.get_marker() not in ("None", "none", "", None))
    if (
        sum(len(line.get_path()) for line in marked) + len(ax.lines) > MAX_SHAPES
        or sum(len(line.get_path()) for line in ax.lines) > MAX_VERTICES
    ):
        yield from ax.lines
    if len(ax.patches) > MAX_SHAPES:
        yield from ax.patches


def _shapes(layer: Collection) -> int:
    if isinstance(layer, QuadMesh):
        return int(layer.get_coordinates().size) // 2  # type: ignore[union-attr]
    return max(len(layer.get_offsets()), len(layer.get_paths()))  # type: ignore[arg-type]


def _vertices(ax: Axes) -> int:
    layers = (layer for layer in ax.collections if not isinstance(layer, QuadMesh))
    return sum(len(path) for layer in layers for path in layer.get_paths())


def _shrink(root: ElementTree.Element) -> None:
    """Drops the namespaces, which HTML implies, and digits that no screen shows."""
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        element.tail = None
        if element.tag not in ("text", "tspan"):
            element.text = None  # also of <style>, which would reach the whole page
        for key in {"d", "x", "y"} & element.attrib.keys():
            element.set(key, " ".join(_LONG_DECIMAL.sub(r"\1", element.attrib[key]).split()))
        if "style" in element.attrib:
            element.set("style", _FONT_FAMILY.sub("", element.attrib["style"]))
        if element.tag == "image":
            element.set("href", "".join(element.attrib["href"].split()))


def _rename(root: ElementTree.Element, name: str) -> None:
    """Ids are shared by the whole page. Those that nothing refers to are dropped."""
    renamed: dict[str, str] = {}

    def new_id(old: re.Match[str]) -> str:
        return renamed.setdefault(old[0], f"{name}-{len(renamed)}")

    for element in root.iter():
        for key in {"href", "clip-path", "style"} & element.attrib.keys():
            if "#" in element.attrib[key]:
                element.set(key, _REFERENCE.sub(new_id, element.attrib[key]))
    for element in root.iter():
        if (old := element.attrib.pop("id", None)) in renamed:
            element.set("id", renamed[old])
