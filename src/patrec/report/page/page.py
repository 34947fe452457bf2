"""A page, built from top to bottom."""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

import pandas as pd
from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from patrec import __version__
from patrec.atomic import replacing
from patrec.drawing.canvas import axes
from patrec.drawing.palette import COLOURS
from patrec.errors import InputError
from patrec.report.page.cells import is_long, printable, shown, table_cells
from patrec.report.page.drawing import drawn

Plot = Axes | Figure
Tone = Literal["good", "caution", "bad", "neutral"]
Step = str | tuple[str, str]
"""What to do, alone or with the command that does it."""

_OPTION = re.compile(r"(?<!\S)--[a-z][a-z-]{1,20}")
_COMMAND = re.compile(r"`(patrec [a-z]+)`")
COLUMN_POINTS = 430  # a wider figure gets a row to itself


class Page:
    """One HTML file that needs no network, prints well and fits a phone.

    Each method adds to the end of the page and returns the page. All text stays text: nothing is
    read as HTML. A figure is drawn when it is added, so its Axes may be reused afterwards.

    Examples
    --------
    >>> page = Page("Squares").verdict("They grow.", steps=["Try cubes."])
    >>> ax = page.axes()
    >>> _ = ax.plot([1, 4, 9])
    >>> "<svg" in page.section("The curve").figure(ax, "The first three.").html()
    True
    """

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title = title
        self.subtitle = subtitle
        self._blocks: list[dict[str, Any]] = []
        self._drawings = 0

    @staticmethod
    def axes(width: float = 4.8, height: float = 3.6, **options: Any) -> Axes:
        """Axes to draw on yourself, unknown to pyplot. This width in inches fits a phone."""
        ax = Figure((width, height), layout="constrained").add_subplot(**options)
        ax.set_prop_cycle(color=COLOURS)
        return axes(ax) if ax.name == "rectilinear" else ax

    def verdict(
        self,
        headline: str,
        details: str | Iterable[str] = (),
        steps: Iterable[Step] = (),
        tone: Tone = "neutral",
    ) -> Self:
        """The conclusion, what qualifies it, and what to do next."""
        return self._add(
            "verdict",
            headline=headline,
            details=[details] if isinstance(details, str) else [*details],
            steps=[(step, "") if isinstance(step, str) else step for step in steps],
            tone=tone,
        )

    def section(self, title: str) -> Self:
        return self._add("section", title=title, id=f"part-{len(self._blocks)}")

    def text(self, text: str) -> Self:
        """Paragraphs, parted by empty lines."""
        return self._add("text", paragraphs=text.split("\n\n"))

    def bullets(self, items: Iterable[str]) -> Self:
        return self._add("bullets", entries=[*items])

    def key_figures(self, figures: Mapping[str, Any]) -> Self:
        """Large figures under their names. A value may be a pair of the figure and a remark."""
        pairs = (value if isinstance(value, tuple) else (value, "") for value in figures.values())
        entries = [
            (name, shown(value), remark)
            for name, (value, remark) in zip(figures, pairs, strict=True)
        ]
        return self._add("key_figures", entries=entries)

    def facts(self, facts: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> Self:
        """Short texts beside their names."""
        pairs = facts.items() if isinstance(facts, Mapping) else facts
        return self._add("facts", entries=[(name, shown(value)) for name, value in pairs])

    def table(
        self, table: pd.DataFrame, caption: str = "", formats: Mapping[str, str] | None = None
    ) -> Self:
        """Every row. The index is shown unless it is whole numbers without a name.

        `formats` gives a column's format specification, such as ``{"accuracy": ".1%"}``.
        """
        return self._add("table", caption=caption, **table_cells(table, formats or {}))

    def figure(self, plot: Plot, caption: str = "") -> Self:
        """Successive figures stand side by side where there is room.

        One that is over 6 inches wide has a row to itself, and scrolls sideways on a phone.
        """
        frame = self._frame(plot, caption)
        if not self._blocks or self._blocks[-1]["kind"] != "figures":
            self._add("figures", frames=[])
        self._blocks[-1]["frames"].append(frame)
        return self

    def slider(
        self,
        frames: Iterable[tuple[Plot | Sequence[Plot], str]],
        label: str = "Step",
        start: int | None = None,
    ) -> Self:
        """Frames shown one at a time, each a plot or a list of them, with a caption.

        It opens on frame `start`, counted from 1, or else on the last, which is the one printed.
        """
        steps = [
            {
                "caption": caption,
                "frames": [
                    self._frame(each, "", caption)
                    for each in ([plots] if isinstance(plots, Axes | Figure) else plots)
                ],
            }
            for plots, caption in frames
        ]
        if not steps:
            raise InputError("A slider needs at least one frame: a pair of a plot and a caption.")
        if start is not None and start not in range(1, len(steps) + 1):
            raise InputError(f"start must be a frame's number, from 1 to {len(steps)}.")
        return self._add("slider", steps=steps, label=label, start=start or len(steps))

    def links(self, links: Iterable[tuple[str, str, str]]) -> Self:
        """To files beside this one. Each is its text, the file's relative name, and a remark."""
        return self._add("links", entries=[(text, quote(file), more) for text, file, more in links])

    def code(self, source: str, caption: str = "") -> Self:
        """Source code or any other text whose spacing matters."""
        return self._add("code", source=source.strip("\n"), caption=caption)

    def html(self) -> str:
        has_slider = any(block["kind"] == "slider" for block in self._blocks)
        script = _resource("slider.js") if has_slider else ""
        text = _template().render(
            title=self.title,
            subtitle=self.subtitle,
            blocks=self._blocks,
            sections=[block for block in self._blocks if block["kind"] == "section"],
            style=Markup(_resource("page.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=__version__,
        )
        return printable(text)

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes the page whole or not at all."""
        text = self.html().encode()
        with replacing(Path(path)) as file:
            file.write(text)
        return Path(path)

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and the notebook's leave each other alone.
        return (
            f'<iframe title="{escape(printable(self.title))}" sandbox="allow-scripts" '
            f'style="width:100%;height:720px;border:0" srcdoc="{escape(self.html())}"></iframe>'
        )

    def _add(self, kind: str, **content: Any) -> Self:
        self._blocks.append({"kind": kind, **content})
        return self

    def _frame(self, plot: Plot, caption: str, otherwise: str = "") -> dict[str, Any]:
        self._drawings += 1
        drawing = drawn(plot, f"f{self._drawings}")
        return {
            "svg": drawing.svg,
            "width": round(drawing.width),
            "is_wide": drawing.width > COLUMN_POINTS + 2,
            "caption": caption,
            "name": caption or otherwise or "Figure",
        }


def _prose(text: str) -> Markup:
    """Escaped. An option is not broken after its dashes, and a quoted command is set as one."""
    marked = _OPTION.sub(r'<span class="option">\g<0></span>', str(escape(text)))
    return Markup(_COMMAND.sub(r"<kbd>\1</kbd>", marked))


@cache
def _resource(name: str) -> str:
    return files("patrec.report.page").joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters["prose"] = _prose
    jinja.tests["long"] = is_long
    return jinja.from_string(_resource("page.html"))
