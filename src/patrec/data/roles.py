"""Which of a file's columns are the features, the label and the group."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from patrec.data.cells import tidy
from patrec.data.dataset import Layout
from patrec.data.source import Source, counted, listed
from patrec.errors import closest_hint

LABEL_NAMES = ("label", "class")


@dataclass(frozen=True)
class Request:
    """The options of `read` that concern columns."""

    label: str | Literal[False] | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    layout: Layout | None = None

    def expected_names(self) -> set[str]:
        """Names that give a header away, in folded case."""
        names = [self.label, self.group, *self.ignore, *LABEL_NAMES]
        if self.layout:
            names += [*self.layout.columns, *self.layout.unused, self.layout.label]
        return {_folded(name) for name in names if name}


@dataclass(frozen=True)
class Roles:
    """The file's columns by role. `features` maps each to its name in the data set."""

    features: dict[str, str]
    label: str | None
    group: str | None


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


def assign_roles(source: Source, names: list[str], request: Request, named: bool = True) -> Roles:
    """`named` is false where `names` were made up for a file without a header."""
    label = _required(source, names, request.label, "--label") if request.label else None
    group = _required(source, names, request.group, "--group") if request.group else None
    if request.layout:
        return _roles_for_model(source, names, request, request.layout, named, label, group)

    ignored = {_required(source, names, name, "--ignore") for name in request.ignore}
    free = [name for name in names if name != group and name not in ignored]
    if request.label is None and free:
        label = _usual_label(source, free)
        if label is None:
            label = free[-1]
            source.note(f'column "{label}", the last, is taken as the label; --label sets another.')
    features = {name: name for name in free if name != label}
    if not features:
        raise source.error(
            f"has no feature column: it holds only {listed(names)}. "
            "Separate the columns with commas, semicolons or tabs, and do not ignore them all."
        )
    return Roles(features, label, group)


def _roles_for_model(
    source: Source,
    names: list[str],
    request: Request,
    layout: Layout,
    named: bool,
    label: str | None,
    group: str | None,
) -> Roles:
    found = {column: _find(names, column) for column in layout.columns}
    if named and label is None and request.label is None:
        others = [name for name in names if name not in found.values()]
        label = _find(others, layout.label or "") or _usual_label(source, others)
    if not named or (numbered_span(layout) and not any(found.values())):
        ignored = {_find(names, name) for name in request.ignore}
        free = [name for name in names if name not in {label, group, *ignored}]
        features, label_by_position = _by_position(source, free, layout, label is None)
        return Roles(
            features, None if request.label is False else label or label_by_position, group
        )

    features = {}
    for column, name in found.items():
        if name is None or name in features:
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
    return Roles(features, label, group)


def _by_position(
    source: Source, names: list[str], layout: Layout, may_hold_label: bool
) -> tuple[dict[str, str], str | None]:
    """The features and the label column, from the one training order that fits the width."""
    label = layout.label or ""
    orders = [list(layout.columns)]
    # Where the unused columns stood is known only if their names tell it.
    if full := numbered_span(layout) or (None if layout.unused else orders[0]):
        orders.append([name for name in full if name != label])
        if may_hold_label:
            orders.append(full if label in full else [*full, label])
    order = next((order for order in orders if len(order) == len(names)), None)
    if order is None:
        raise source.error(
            f"has {counted(len(names), 'column')}, which cannot be matched by position with the "
            f"model's {len(layout.columns)}. Add a header that names {listed(layout.columns)}."
        )
    name_of = dict(zip(order, names, strict=True))
    label_text = f", with column {order.index(label) + 1} as the label" if label in order else ""
    source.note(f"columns are matched with the model's by position{label_text}.")
    return {name_of[column]: column for column in layout.columns}, name_of.get(label)


def _is_numbered(name: str) -> bool:
    return re.fullmatch(r"x(0|[1-9][0-9]{0,5})", name) is not None


def _folded(name: str) -> str:
    return tidy(name).casefold()


def _find(names: list[str], wanted: str) -> str | None:
    if wanted in names:
        return wanted
    alike = [name for name in names if _folded(name) == _folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def _required(source: Source, names: list[str], wanted: str, option: str) -> str:
    if name := _find(names, wanted):
        return name
    hint = closest_hint(wanted, names) or f" It has {listed(names)}."
    raise source.error(f'has no column "{wanted}", which {option} names.{hint}')


def _usual_label(source: Source, names: list[str]) -> str | None:
    # "label (2)" is a repeated name, and would give the label away as a feature.
    usual = [name for name in names if _folded(name).removesuffix(" (2)") in LABEL_NAMES]
    if len(usual) > 1:
        raise source.error(f"has columns {listed(usual)}. Say which is the label with --label.")
    return usual[0] if usual else None
