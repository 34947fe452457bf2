"""Which columns belong to which sensor, and what each sensor costs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Self

from patrec.columns.coding import Columns
from patrec.columns.identifiers import KINDS
from patrec.columns.screening import AMOUNT, GROUP, LABEL, TIME
from patrec.data.roles import folded
from patrec.data.source import counted, listed
from patrec.errors import InputError, closest_hint
from patrec.evaluate.auditing.leaks import AMBIENT
from patrec.recognizer.selecting.sensor_file import SensorFile, read_sensors
from patrec.stats.validation import require

_NO_READINGS = (*KINDS, AMBIENT, AMOUNT, GROUP, LABEL, TIME)


@dataclass(frozen=True)
class Sensors:
    """Only the columns that training would use. One that no sensor claims stands for itself."""

    columns: dict[str, list[str]]
    costs: dict[str, float] | None
    notes: list[str]

    @classmethod
    def of(
        cls, columns: Columns, grouping: Any, file: Any, costs: Any, encoding: str | None
    ) -> Self:
        """See `select_features`."""
        claimed = _grouped(columns, grouping)
        if file is not None:
            listing = read_sensors(file, encoding)
            claimed |= _listed(listing, claimed, columns.names, f"{file}")
            costs = costs or listing.costs or None
        owners: dict[str, str] = {}
        for sensor, names in claimed.items():
            for name in names:
                require(
                    owners.setdefault(name, sensor) == sensor,
                    f'Column "{name}" is given to both "{owners[name]}" and "{sensor}". Keep one.',
                )
        found: dict[str, list[str]] = {}
        for name in columns.used:
            found.setdefault(owners.get(name, name), []).append(name)
        notes, alone = [], [name for name in columns.used if name not in owners]
        if owners and alone:
            notes.append(f"Of no sensor, so each counts as one by itself: {listed(alone)}.")
        if costs is not None:
            require(isinstance(costs, Mapping), "costs must map the sensors' names to numbers.")
            costs = {str(name): cost for name, cost in costs.items()}
            missing = [name for name in found if name not in costs]
            require(
                not missing,
                f"There is no cost for {listed(missing)}. Give one, 0 for what is free; or leave "
                "the column out with --ignore.",
            )
        return cls(found, costs, notes)

    def without(self, names: Sequence[str]) -> "Sensors":
        left = {key: [n for n in own if n not in names] for key, own in self.columns.items()}
        return Sensors({key: own for key, own in left.items() if own}, self.costs, [])


def _grouped(columns: Columns, grouping: Any) -> dict[str, list[str]]:
    if grouping is None:
        return {}
    if isinstance(grouping, Mapping):
        cells = {
            str(sensor): [own] if isinstance(own, str) else [*map(str, own)]
            for sensor, own in grouping.items()
        }
        return _listed(SensorFile(cells, {}), {}, columns.names, "sensors")
    if isinstance(grouping, str):
        return _by_pattern(columns.names, grouping)
    require(
        isinstance(grouping, int) and grouping >= 1,
        "sensors must be a number of columns, a pattern, or a mapping from sensors to columns.",
    )
    # A dead column keeps its place, or all later sensors would shift.
    names = [name for name in columns.names if columns.left_out.get(name) not in _NO_READINGS]
    require(
        len(names) % grouping == 0,
        f'The {counted(len(names), "column")} from "{names[0]}" to "{names[-1]}" do not fall into '
        f"sensors of {grouping}. Check --sensor-size, and --ignore what belongs to no sensor.",
    )
    starts = range(0, len(names), grouping)
    return {str(number): names[at : at + grouping] for number, at in enumerate(starts, 1)}


def _by_pattern(names: Sequence[str], pattern: str) -> dict[str, list[str]]:
    """The sensor is what the pattern finds in a name, or what its first bracket does."""
    example = 'For names such as "MQ3_peak", "^[^_]+" takes what stands before the underscore.'
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise InputError(f'"{pattern}" is not a regular expression: {error}. {example}') from None
    sensors: dict[str, list[str]] = {}
    for name in names:
        if (match := search(name)) and (sensor := match[1 if match.groups() else 0]):
            sensors.setdefault(sensor, []).append(name)
    require(bool(sensors), f'"{pattern}" finds no sensor in {listed(names)}. {example}')
    return sensors


def _listed(
    listing: SensorFile, known: Mapping[str, list[str]], names: Sequence[str], source: str
) -> dict[str, list[str]]:
    by_folded = {folded(name): name for name in names} | {name: name for name in names}

    def matching(text: str) -> list[str]:
        if exact := by_folded.get(text) or by_folded.get(folded(text)):
            return [exact]
        return [name for name in names if fnmatchcase(name.casefold(), text.casefold())]

    def needed(text: str, found: list[str]) -> list[str]:
        require(
            bool(found),
            f'{source} names "{text}", but no column of the data is called so, or starts so. '
            f"Correct or remove it.{'' if found else closest_hint(text, [*known, *names])}",
        )
        return found

    sensors = {}
    for sensor, cells in listing.columns.items():
        parts = [
            each
            for cell in cells
            for each in ([cell] if matching(cell) else re.findall(r"[^\s,;|]+", cell))
        ]
        own = [name for part in parts for name in needed(part, matching(part))]
        sensors[sensor] = (
            own
            or known.get(sensor)
            or needed(sensor, _named_after(sensor, names, listing) or matching(sensor))
        )
    return sensors


def _named_after(sensor: str, names: Sequence[str], listing: SensorFile) -> list[str]:
    """ "MQ1" has "MQ1" and "MQ1_peak", but not "MQ135"; nor a column that is listed itself."""
    end = r"(?!\d)" if sensor[-1].isdigit() else r"(?![^\W_])"
    starts = re.compile(re.escape(sensor) + end, re.IGNORECASE).match
    return [n for n in names if starts(n) and (n == sensor or n not in listing.columns)]
