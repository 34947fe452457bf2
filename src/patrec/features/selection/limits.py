"""How many evaluations a search may take, and the refusal of one that needs more."""

from math import comb, log10

from patrec.errors import InputError
from patrec.features.selection.bounding import bounding_work
from patrec.features.selection.criteria import Monotone
from patrec.features.selection.judge import Judge

# In the judges' rough nanoseconds. A stepwise search gets more, as it is sure to end.
_MOST_WORK, _MOST_STEPWISE_WORK = 4e10, 6e11


def checked_limit(
    search: str, is_down: bool, judge: Judge, count: int, sizes: range, given: int | None
) -> int:
    """For a search of each of the `sizes` among `count` groups. `is_down` if it starts from all."""
    if search == "branch_and_bound" and isinstance(judge, Monotone):  # nothing foretells its need
        return given or int(_MOST_WORK / bounding_work(judge))
    size, allowed, other = sizes[-1], _MOST_STEPWISE_WORK, "individual"
    needed = size * (2 * count - size + 1) // 2
    if search == "exhaustive":
        needed, allowed = sum(comb(count, each) for each in sizes), _MOST_WORK
        other = "branch_and_bound" if isinstance(judge, Monotone) else "floating"
    elif search == "backward" or is_down:
        needed, size, other = 1 + (count - sizes[0]) * (count + sizes[0] + 1) // 2, count, "forward"
    elif search == "individual":
        needed, size, other = count + 1, 1, ""
    most = given or int(allowed / judge.work(size))
    if needed > most:
        shown = f"{needed:,}" if needed < 10**15 else f"about 10^{log10(needed):.0f}"
        remedy = f'Use search="{other}", or raise' if other else "Raise"
        raise InputError(
            f"The {search} search needs {shown} evaluations, and the limit is {most:,}. "
            f"{remedy} max_evaluations."
        )
    return most
