"""Which of a file's columns are the features, the label and the group."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from patrec.data.cells import tidy
from patrec.data.dataset import Layout
from patrec.data.source import Source, counted, listed
from patrec.errors import closest_hint

LABEL_NAMES = ("label", "class")


@dataclass(frozen=True)
class Request:
    """The options of `read`. `ignore` holds every column that is set aside, `time` among them."""

    label: str | Literal[False] | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    layout: Layout | None = None
    encoding: str | None = None
    time: str | None = None
    sheet: str | None = None
    recording: str | None = None
    strings: str | None = None
    needs_labels: bool = True
    amount: Sequence[str] = ()
    root: Path | None = None  # the Parquet folder that the file is a part of
    is_piece: bool = False  # whether the file has more rows than are read at once

    @property
    def drops_unlabelled(self) -> bool:
        return self.needs_labels and not self.layout

    def label_names(self) -> set[str]:
        """What the label column may be called, in folded case."""
        names = [self.label, *LABEL_NAMES, self.layout and self.layout.label]
        return {folded(name) for name in names if name}

    def expected_names(self) -> set[str]:
        """Names that give a header away, in folded case."""
        names = [self.group, *self.ignore]
        if self.layout:
            names += [*self.layout.columns, *self.layout.unused]
        return self.label_names() | {folded(name) for name in names if name}


@dataclass(frozen=True)
class Roles:
    """The file's columns by role.

    `features` maps each to its name in the data set, and so does `renamed` for any other column
    that a model knows by another name.
    """

    features: dict[str, str]
    label: str | None
    group: str | None
    renamed: dict[str, str] = field(default_factory=dict)


def numbered(count: int, first: int = 1) -> list[str]:
    return [f"x{number}" for number in range(first, first + count)]


def numbered_span(layout: Layout) -> list[str] | None:
    """All training columns in order, if they were named by position: x1, x2, … or x0, x1, …"""
    names = [*layout.columns, *layout.unused]
    if not all(map(_is_numbered, names)):
        return None
    if layout.label and _is_numbered(layout.label):
        names.append(layout.label)
    first = 0 if "x0" in names else 1
    return numbered(max(int(name[1:]) for name in names) + 1 - first, first)


def training_order(layout: Layout) -> list[str] | None:
    """All training columns in order, with or without the label, if that order is known."""
    if span := numbered_span(layout):
        return span
    if set(layout.columns) <= set(layout.order):
        return list(layout.order)
    return None if layout.unused else list(layout.columns)


def assign_roles(
    source: Source,
    names: list[str],
    request: Request,
    *,
    named: bool = True,
    text: Collection[str] = (),
) -> Roles:
    """`named` is false for a file without a header; `text` has the columns that look like text."""
    layout = request.layout
    wanted = request.label
    if layout and not named and wanted == layout.label:
        wanted = None  # It is found by position.
    label = _required(source, names, wanted, "label") if wanted else None
    group = _required(source, names, request.group, "group") if request.group else None
    ignored = set(find_columns(names, request.ignore).values())
    if layout:
        found = find_columns(names, layout.columns)
        if named and wanted is None:
            matched = set(found.values())
            others = [name for name in names if name not in matched]
            trained = [layout.label] if layout.label else []
            label = next(iter(find_columns(others, trained).values()), None)
            label = label or _usual_label(source, others)
        if named and (found or not numbered_span(layout)):
            return Roles(_by_name(source, names, layout, found, label), label, group)
        free = [name for name in names if name not in (label, group) and name not in ignored]
        # Under a header, one more column of numbers is as likely a leading counter as a label.
        may_hold_label = label is None and (not named or any(name in text for name in free[-1:]))
        name_of = _by_position(source, free, layout, may_hold_label)
        label = None if wanted is False else label or name_of.get(layout.label or "")
        features = {name_of[column]: column for column in layout.columns}
        # An identifier is known by its name in training, which a file without a header lacks.
        unused = set() if named else {*layout.unused} & {*name_of} - ignored
        return Roles(features, label, group, {name_of[column]: column for column in unused})

    free = [name for name in names if name != group and name not in ignored]
    if request.label is None and free:
        label = _usual_label(source, free)
        if label is None and request.needs_labels:
            label = free[-1]
            source.note(f'column "{label}", the last, is taken as the label; --label sets another.')
    features = {name: name for name in free if name != label}
    if not features:
        raise source.error(
            f"has no feature column: it holds only {listed(names)}. "
            "Separate the columns with commas, semicolons or tabs, and do not ignore them all."
        )
    return Roles(features, label, group)


def folded(name: str) -> str:
    return tidy(name).casefold()


def find_columns(names: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """The file's name for each wanted column that it has: exact, or else alike but for case."""
    if not (wanted := list(wanted)):
        return {}
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(folded(name), []).append(name)
    candidates = {name: alike.get(folded(name), []) for name in wanted}
    return {
        name: name if name in found else found[0]
        for name, found in candidates.items()
        if name in found or len(found) == 1
    }


def _by_name(
    source: Source, names: list[str], layout: Layout, found: dict[str, str], label: str | None
) -> dict[str, str]:
    features = {}
    for column in layout.columns:
        name = found.get(column)
        if name is None or name in features or (name != column and name in found):
            hint = closest_hint(column, set(names) - set(layout.columns))
            raise source.error(
                f'has no column "{column}", which the model was trained on.'
                + (hint or f" It has {listed(names)}. Add or rename the column.")
            )
        features[name] = column
    if label in features:
        raise source.error(f'column "{label}" is a feature of the model. Give another --label.')
    if recased := [name for name, column in features.items() if name != column]:
        source.note(f"{listed(recased)} matched the model's columns apart from letter case.")
    return features


def _by_position(
    source: Source, names: list[str], layout: Layout, may_hold_label: bool
) -> dict[str, str]:
    """The file's name for each training column, from the training order that fits the width."""
    label = layout.label or ""
    orders = [list(layout.columns)]
    if full := training_order(layout):
        orders.append([name for name in full if name != label])
        if may_hold_label:
            orders.append(full if label in full else [*full, label])
    order = next((order for order in orders if len(order) == len(names)), None)
    if order is None:
        raise source.error(
            f"has {counted(len(names), 'column')}, which cannot be matched by position with the "
            f"model's {len(layout.columns)}. Give it a header that names {listed(layout.columns)}, "
            "or say with --label and --ignore which columns are not features."
        )
    label_text = f", with column {order.index(label) + 1} as the label" if label in order else ""
    source.note(f"columns are matched with the model's by position{label_text}.")
    return dict(zip(order, names, strict=True))


def _is_numbered(name: str) -> bool:
    return re.fullmatch(r"x(0|[1-9][0-9]{0,5})", name) is not None


def _required(source: Source, names: list[str], wanted: str, role: str) -> str:
    if found := find_columns(names, [wanted]):
        return found[wanted]
    hint = closest_hint(wanted, names) or f" It has {listed(names)}."
    raise source.error(f'has no column "{wanted}" to use as the {role}. Check --{role}.{hint}')


def _usual_label(source: Source, names: list[str]) -> str | None:
    # "label (2)" is a repeated name, and would give the label away as a feature.
    usual = [n for n in names if n.strip().casefold().removesuffix(" (2)") in LABEL_NAMES]
    if len(usual) > 1:
        raise source.error(f"has columns {listed(usual)}. Say which is the label with --label.")
    return usual[0] if usual else None
