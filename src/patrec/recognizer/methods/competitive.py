"""Networks whose units compete or recall."""

from patrec.neural import SOM, HammingNetwork
from patrec.recognizer.methods.base import Method, Setting, Task

_MOST_UNITS = 900
_MOST_WEIGHTS = 40_000  # each step visits them all
_STEPS_PER_UNIT = 100


class _Map(Method):
    name = "som"
    description = "self-organising map with labelled units"
    space = "weighted"
    grid = (("units / √rows", (1, 3, 10)),)
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> SOM:
        count, width = task.X.shape
        units = min(setting["units / √rows"] * count**0.5, _MOST_UNITS, _MOST_WEIGHTS / width)
        side = round(max(units, min(3 * task.n_classes, _MOST_UNITS)) ** 0.5)
        return SOM(
            (side, side),
            n_steps=max(_STEPS_PER_UNIT * side**2, count),
            random_state=task.seed,
            n_jobs=task.n_jobs,
        )


class _Hamming(Method):
    name = "hamming"
    description = "Hamming network, for patterns of ±1 or 0/1"
    inputs = ("patterns",)
    space = "bits"
    grid = (("prototypes", ("all", "majority")),)
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> HammingNetwork:
        return HammingNetwork(**setting)


ROWS: tuple[Method, ...] = (_Map(), _Hamming())
