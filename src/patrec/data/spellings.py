"""One value as different programs save it: 1 and 1.0, or TRUE and True."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from patrec.data.cells import canonical
from patrec.data.notation import TRUTH

_CODE = re.compile(r"0[0-9]+")  # 01 is a name, and no way to save the number 1.


def meaning(value: object) -> str:
    """
    >>> [meaning(value) for value in ("1.0", "TRUE", True, "1e+00", "01", "Air")]
    ['1', '1', '1', '1', '01', 'Air']
    """
    text = str(value)
    if text.lower() in TRUTH:
        return f"{TRUTH[text.lower()]:g}"
    return text if _CODE.fullmatch(text) else canonical(text)


def respellings(values: Iterable[Any], known: Iterable[Any]) -> dict[Any, Any]:
    """The known value for each distinct other that means the same, unless a side has two such."""
    values, known = list(values), set(known)
    if known.issuperset(values):
        return {}
    ours, theirs = _by_meaning(known), _by_meaning(values)
    return {value: ours[key] for key, value in theirs.items() if key in ours and value not in known}


def _by_meaning(values: Iterable[Any]) -> dict[str, Any]:
    pairs = [(meaning(value), value) for value in values]
    counts = Counter(key for key, _ in pairs)
    return {key: value for key, value in pairs if counts[key] == 1}
