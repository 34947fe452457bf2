"""Change model files at random, with valid checksums, and use those that still load.

    python tests/store/forging.py FIRST_SEED COUNT [PATTERN]

It prints each seed before its turn, so the last line names one that crashed the process. It exits
with 1 if anything but InputError was raised. A pattern such as "Quantifier*" narrows the fixtures.
"""

import copy
import io
import json
import random
import sys
import tempfile
import traceback
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from records import OUTPUTS, read_record

import patrec
from patrec.features import Quantifier

FIXTURES = Path(__file__).parent / "fixtures"
VALUES = [
    *(None, True, 0, 1, -1, 2, 3, 7, 2**31, -(2**31), 10**12, 10**400, 0.0, 0.5, -1.5, 1e308),
    *(1e-320, {"float": "nan"}, {"float": "inf"}, "", "a", "poly", "linear", "cosine", "\ud800"),
    *("marked", "ovo", "distance", [], [0], ["a", "a"], [[]], {"tuple": []}, {"tuple": [1, 2]}),
    *({"slice": [2, 1, 0]}, {"slice": [-3, None, None]}, "correlation", "ranks", "spectrum", "log"),
    *({"keys": [], "values": []}, {"items": [], "shape": [10**12, 0], "text": False}),
]
NUMBERS = [0, 1, -1, 2, -2, 50, 10**6, 2**31 - 1, -(2**31), 1e30, 1e300, 1e-300, np.inf, np.nan]
DTYPES = ["?", "i1", "u4", "i4", "i8", "u8", ">i4", "f2", "f4", "f8", "g", "c16", "S3", "M8[s]"]


def unpack(path):
    with zipfile.ZipFile(path) as archive:
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()[1:]}
        return json.loads(archive.read("manifest.json")), arrays


def pack(path, manifest, arrays):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, array in arrays.items():
            with archive.open(name, "w") as entry:
                np.save(entry, array)


def places(node):
    """Each container in the manifest, with each of its keys."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


def changed_array(array, chance):
    axis = chance.randrange(array.ndim) if array.ndim else None
    changes = [
        lambda: array.astype(chance.choice(DTYPES)),
        lambda: np.take(array, range(array.shape[axis] - 1), axis),
        lambda: np.take(array, range(chance.choice([0, 1, 2])), axis),
        lambda: np.concatenate([array, array], axis),
        lambda: np.stack([array] * chance.choice([1, 2, 4])),
        lambda: chance.choice([array.T, array[::-1], array.ravel(), np.array(array.flat[0])]),
        lambda: (array * chance.choice(NUMBERS)).astype(array.dtype),
        lambda: (array + chance.choice(NUMBERS)).astype(array.dtype),
    ]
    if chance.random() < 0.6:
        return chance.choice(changes)()
    array = array.copy()
    array.flat[chance.choice([0, -1, chance.randrange(array.size)])] = chance.choice(NUMBERS)
    return array


def mutate(manifest, arrays, chance):
    everywhere = list(places(manifest["model"]))
    if chance.random() < 0.5:
        entry = chance.choice([node for node, key in everywhere if key == "array"])
        name = entry["array"]
        arrays[name] = changed_array(arrays[name], chance)
        entry["shape"] = list(arrays[name].shape)
        return
    # The inside of an array's entry is checked at once, and would take most of the turns.
    node, key = chance.choice([(node, key) for node, key in everywhere if "array" not in node])
    turn = chance.random()
    if turn < 0.1:
        del node[key]
    elif turn < 0.3:  # another part of the model, with arrays of its own
        other, other_key = chance.choice(everywhere)
        node[key] = copy.deepcopy(other[other_key])
        for entry in [entry for entry, name in places(node[key]) if name == "array"]:
            arrays[name := f"arrays/{len(arrays)}.npy"] = arrays[entry["array"]]
            entry["array"] = name
    elif turn < 0.35 and isinstance(node, list):
        node.append(node[key])
    else:
        node[key] = copy.deepcopy(chance.choice(VALUES))


def use(model, inputs, chance):
    many = inputs * 5 if isinstance(inputs, list) else pd.concat([inputs] * 5)
    for X in inputs[:1], inputs, many:
        for name in OUTPUTS:
            if hasattr(model, name):
                allowing_input_errors(getattr(model, name), X)
    if isinstance(model, patrec.Recognizer):
        json.dumps([model.summary(), model.facts()])
        allowing_input_errors(model.evaluate, inputs, np.resize(model.classes_, len(inputs)))
        allowing_input_errors(model.pick, inputs, 2)
        if chance.random() < 0.1:  # it takes far longer than the rest
            allowing_input_errors(model.recalibrated, many, np.resize(model.classes_, len(many)))
    elif isinstance(model, Quantifier) and len(model.classes_):
        model.predict_interval(inputs, np.resize(model.classes_, len(inputs)))


def allowing_input_errors(function, *arguments):
    try:
        return function(*arguments)
    except patrec.InputError:
        return None


def forge_and_use(seed, path, originals):
    """Whether the forged file loaded."""
    chance = random.Random(seed)
    manifest, arrays, inputs = chance.choice(originals)
    manifest, arrays = json.loads(manifest), dict(arrays)
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        try:
            mutate(manifest, arrays, chance)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            continue  # a change that does not fit this array or entry
    pack(path, manifest, arrays)
    if (model := allowing_input_errors(patrec.load, path)) is None:
        return False
    if not isinstance(model, patrec.Recognizer) and not isinstance(inputs, list):
        # scikit-learn has its own error for other names.
        inputs = inputs.set_axis(getattr(model, "feature_names_in_", range(3)), axis=1)
    use(model, inputs, chance)
    return True


def main(first, count, pattern="*"):
    originals, loaded, failed = [], 0, 0
    for path in sorted(FIXTURES.glob(f"*/{pattern}.patrec")):
        manifest, arrays = unpack(path)
        inputs = read_record(path)[0]
        originals.append((json.dumps(manifest | {"about": {}}), arrays, inputs))
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            print(seed, flush=True)
            try:
                loaded += forge_and_use(seed, Path(folder) / "forged.patrec", originals)
            except Exception:
                failed += 1
                print(f"Seed {seed}: {traceback.format_exc(-4)}", file=sys.stderr)
    print(f"{loaded} loaded")
    return int(failed > 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.exit(main(*map(int, sys.argv[1:3]), *sys.argv[3:]))
