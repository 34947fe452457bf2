"""Which of a MATLAB or NumPy file's variables holds the samples, and which the labels."""

import re
from typing import Any

from patrec.data.roles import Request
from patrec.data.variables import (
    Variables,
    is_vector,
    label_counts,
    looks_like_labels,
    one_hot_axes,
    sample_axes,
)
from patrec.errors import closest_hint

_SAMPLES = "x|data(set)?|fea(t(ure)?)?s?|meas|(sample|input|signal|pattern|recording|image)s?"
_LABELS = "y|labels?|lbls?|gnd|gt|truth|class(es)?|targets?|species|categor(y|ies)"
_PARTS = {"train": "train(ing)?|trn?", "test": "test(ing)?|tst|te", "val": "val(id(ation)?)?"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_JOINED = re.compile(r"^(x|y|train|test)(x|y|train|test|tr|te|val|data|labels?)$")


def choose_samples(variables: Variables, request: Request) -> list[str]:
    """The variable that holds the samples, or several vectors that are a column each."""
    source, arrays = variables.source, variables.arrays
    if request.sheet is not None:
        if name := variables.find(wanted := str(request.sheet)):
            return [name]
        raise source.error(
            f'has no variable "{wanted}". It has {variables.described()}: give --sheet one of '
            f"these.{closest_hint(wanted, arrays)}"
        )
    free = [name for name in arrays if name not in variables.used]
    vectors = [name for name in free if is_vector(arrays[name])]
    matrices = [name for name in free if not is_vector(arrays[name])]
    if not any(map(_is_samples_name, matrices)):
        lost = [name for name in variables.unreadable if _is_samples_name(name)]
        if lost or (variables.unreadable and not matrices):
            raise variables.refusal([*lost, *variables.unreadable][0])
    if not free:
        raise source.error("has no variable with samples. Save them as X, and the labels as y.")
    if vectors and all(is_label_name(name) and one_hot_axes(arrays[name]) for name in matrices):
        numbers = [name for name in vectors if arrays[name].dtype != object]
        longest = max(arrays[name].size for name in numbers or vectors)
        vectors = [name for name in vectors if arrays[name].size == longest]
        features = [name for name in vectors if not is_label_name(name)]
        return features if len(features) == 1 and _is_samples_name(features[0]) else vectors
    labels = {
        name: label_counts(array)
        for name, array in arrays.items()
        if is_label_name(name) or looks_like_labels(array)
    }
    # A model is tried on the test part, and never unasked on what it was trained with.
    parts = {"test": 3, None: 2, "val": 1} if request.layout else {"train": 2, None: 2, "val": 1}

    def promise(name: str) -> tuple[int, ...]:
        lengths = set(sample_axes(arrays[name]).values())
        return (
            not is_label_name(name),
            _is_samples_name(name),
            parts.get(_part(name), 0),
            any(lengths & counts for other, counts in labels.items() if other != name),
            name not in labels,
        )

    if len(best := _best({name: promise(name) for name in matrices})) > 1:
        raise source.error(
            f"has several variables that may hold the samples: {variables.described(best)}. "
            "Name one with --sheet."
        )
    return best


def choose_labels(variables: Variables, samples: str, request: Request) -> str | None:
    """By name, or else by shape and content. A file for a model need not have any."""
    arrays, source, layout = variables.arrays, variables.source, request.layout
    lengths = set(sample_axes(arrays[samples]).values())
    near = [
        name
        for name in (*arrays, *variables.unreadable)
        if name not in variables.used and _part(name) in (None, _part(samples))
    ]
    fitting = [name for name in near if name in arrays and lengths & label_counts(arrays[name])]
    if layout and layout.label in fitting:
        return layout.label
    called = list(filter(is_label_name, near))
    promises: dict[str, Any] = {
        name: (
            _family(name) == _family(samples),
            _part(name) == _part(samples),
            looks_like_labels(arrays[name]),
            is_vector(arrays[name]),
        )
        for name in fitting
        if name in called
    }
    if not called:
        promises = {name: 0 for name in fitting if looks_like_labels(arrays[name])}
    best = _best(promises)
    if len(best) == 1 or layout:
        return best[0] if len(best) == 1 else None
    if best:
        raise source.error(
            f"has several variables that may hold the labels: {variables.described(best)}. "
            "Name one with --label."
        )
    # The last column must not stand in for labels that the file has in a form that does not fit.
    if lost := [name for name in called or near if name in variables.unreadable]:
        raise variables.refusal(lost[0])
    if called:
        raise source.error(
            f"has samples in {variables.described([samples])}, but {variables.described(called)} "
            "is not one label for each, as a vector or a one-hot matrix. Correct it, or give "
            "another --label."
        )
    return None


def is_label_name(name: str) -> bool:
    return _is_called(name, _LABELS)


def names_labels_of_part(name: str) -> bool:
    """Whether this is a name such as y_train, which the next file would not share."""
    return is_label_name(name) and _part(name) is not None


def _is_samples_name(name: str) -> bool:
    return _is_called(name, _SAMPLES) or (_part(name) is not None and len(_words(name)) == 1)


def _is_called(name: str, usual: str) -> bool:
    """Whether its last word is a usual one, but for a part or a number: not so in class_names."""
    words = [w for w in _words(name.rpartition(".")[2]) if not w.isdigit() and not _part(w)]
    is_count = words[:1] in (["n"], ["num"])
    return bool(words and not is_count and re.fullmatch(usual, words[-1]))


def _part(name: str) -> str | None:
    words = _words(name)
    found = (part for part, forms in _PARTS.items() if any(re.fullmatch(forms, w) for w in words))
    return next(found, None)


def _family(name: str) -> list[str]:
    """What X1 shares with Y1, and wine_data with wine_labels."""
    return [word for word in _words(name) if not re.fullmatch(f"{_SAMPLES}|{_LABELS}", word)]


def _words(name: str) -> list[str]:
    """
    >>> [_words(name) for name in ("X_train", "irisInputs", "Xtest", "S.y2")]
    [['x', 'train'], ['iris', 'inputs'], ['x', 'test'], ['s', 'y', '2']]
    """
    return " ".join(_JOINED.sub(r"\1 \2", word.lower()) for word in _WORD.findall(name)).split()


def _best(promises: dict[str, Any]) -> list[str]:
    most = max(promises.values(), default=None)
    return [name for name, promise in promises.items() if promise == most]
