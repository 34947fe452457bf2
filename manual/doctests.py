"""Griffe extension: a short docstring's doctest needs no heading to be shown as an example."""

from griffe import Extension


class ExamplesHeading(Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring and "Examples\n---" not in (text := obj.docstring.value):
            obj.docstring.value = text.replace("\n\n>>>", "\n\nExamples\n--------\n>>>", 1)
