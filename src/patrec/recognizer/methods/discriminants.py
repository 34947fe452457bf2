"""The classic discriminant functions."""

from patrec import classify
from patrec.recognizer.methods.base import Method, Setting, Task


class _Template(Method):
    name = "template"
    description = "the nearest template, by distance or correlation"
    space = "weighted"
    grid = (("templates", ("means", "all")), ("metric", ("euclidean", "correlation")))
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> classify.TemplateMatcher:
        return classify.TemplateMatcher(**setting, n_jobs=task.n_jobs)


ROWS: tuple[Method, ...] = (_Template(),)
