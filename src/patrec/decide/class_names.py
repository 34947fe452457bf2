"""Finding the classes among the names that a user typed."""

from collections import Counter
from collections.abc import Iterable

from patrec.arrays import Array
from patrec.data.cells import canonical, tidy
from patrec.data.source import listed
from patrec.errors import InputError, closest_hint


def key_of(name: object) -> str:
    return canonical(tidy(str(name))).casefold()


def places_of(classes: Array, given: Iterable[object], source: str, side: str) -> list[int]:
    """Where each class stands among `given`: as written, or else as the same number or word."""
    names = [tidy(str(name)) for name in given]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f'{source} has more than one {side} for "{repeated[0]}". Keep one.')
    wanted = [tidy(str(each)) for each in classes]
    spare = {key_of(name): place for place, name in enumerate(names) if name not in wanted}
    places = []
    for name in wanted:
        place = names.index(name) if name in names else spare.pop(key_of(name), None)
        if place is None:
            hint = closest_hint(name, set(names) - set(wanted))
            raise InputError(f'{source} has no {side} for the class "{name}". Add one.{hint}')
        places.append(place)
    return places


def place_of(name: object, classes: Array, source: str) -> int:
    """Where one name stands among the classes."""
    written, names = tidy(str(name)), [tidy(str(each)) for each in classes]
    if written in names:
        return names.index(written)
    alike = [place for place, each in enumerate(names) if key_of(each) == key_of(name)]
    if len(alike) != 1:
        raise InputError(
            f'{source} names "{name}", but the classes are {listed(names)}.'
            + closest_hint(written, names)
        )
    return alike[0]
