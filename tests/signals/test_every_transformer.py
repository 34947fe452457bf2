"""What holds for each transformer that `patrec.signals` exports."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags

from patrec import InputError, signals
from patrec.signals import Recordings
from patrec.signals.base import RecordingTransformer

KINDS = [
    kind
    for name in signals.__all__
    if isinstance(kind := getattr(signals, name), type) and issubclass(kind, RecordingTransformer)
]
# Beside its defaults, each is tried with the settings that take another path.
OTHER_SETTINGS = {
    "Aligner": [{"by": "correlation"}],
    "AmbientCompensator": [{"channels": [2]}],
    "ArrayNormaliser": [{"per": "step"}],
    "Deblurrer": [{"method": "inverse"}, {"noise": 2}],
    "Denoiser": [{"method": method} for method in ("median", "savgol", "butterworth")],
    "Quantiser": [{"codes": True}],
    "RandomConvolutions": [{"n_features": 7, "durations": True}],
    "Resampler": [{"rate": 0.3}, {"rate": 2.5}],
    "ResponseFeatures": [{"exposure": (10, 30)}],
    "SensorResponse": [
        *({"kind": kind} for kind in ("ratio", "log", "conductance")),
        {"baseline": slice(3, 8)},
    ],
}
CASES = [kind(**each) for kind in KINDS for each in [{}, *OTHER_SETTINGS.get(kind.__name__, [])]]
NAMES = ["MQ2", "MQ7", "humidity"]


@pytest.fixture(params=CASES, ids=repr, scope="module")
def new(request):
    def make(**settings):
        known = request.param.get_params()
        settings = {
            name: v for name, v in ({"random_state": 0} | settings).items() if name in known
        }
        return clone(request.param).set_params(**settings)

    return make


@pytest.fixture(scope="module")
def X(pulse):
    rng = np.random.default_rng(0)
    return [
        rng.uniform(50, 60, 3)
        + np.outer(pulse(length, rng.integers(8, 16), 36, 4, 6), rng.uniform(-30, 30, 3))
        + rng.normal(0, 0.2, (length, 3))
        for length in [60, 60, 45, 71, 60, 52, 45, 64, 60, 58]
    ]


def numbers(result):
    return result.values if isinstance(result, Recordings) else result


def test_it_follows_the_conventions_of_scikit_learn(new, X):
    model = new()
    for check in (
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
    ):
        check(type(model).__name__, model)
    assert get_tags(model).input_tags.three_d_array
    with pytest.raises(NotFittedError):
        model.transform(X)
    assert model.fit(X) is model
    assert model.get_params() == new().get_params()
    assert all(name.endswith("_") for name in vars(model).keys() - model.get_params().keys())


def test_its_fitted_state_is_plain_and_survives_pickling(new, X):
    model = new().fit(X)
    fitted = [value for name, value in vars(model).items() if name.endswith("_")]
    assert all(isinstance(value, np.ndarray | int | float) for value in fitted)
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(numbers(copy.transform(X)), numbers(new().fit_transform(X)))


def test_every_form_dtype_and_layout_gives_the_same(new, X):
    block = np.array([np.rint(10 * steps[:40]) for steps in X])
    expected = numbers(new().fit_transform(block))
    spaced = np.repeat(block, 2, axis=1)[:, ::2]
    frames = [pd.DataFrame(steps, columns=NAMES) for steps in block]
    for form in (
        *(block.astype(dtype) for dtype in (np.float32, np.int16, ">f8", object)),
        *(np.asfortranarray(block), spaced, list(spaced), block.tolist(), Recordings.of(block)),
        *(frames, pd.Series(frames), [frame.astype("Int64") for frame in frames], iter(frames)),
    ):
        assert_array_equal(numbers(new().fit_transform(form)), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_rows_of_a_table_are_recordings_of_one_channel(kind, X):
    rows = np.array([steps[:40, 0] for steps in X])
    model = kind().fit(rows[:, :, None])
    for form in rows, list(rows), pd.DataFrame(rows), [pd.Series(row) for row in rows]:
        assert_array_equal(
            numbers(model.transform(form)), numbers(model.transform(rows[..., None]))
        )


def test_channels_are_matched_by_name(new, X):
    frames = [pd.DataFrame(steps, columns=NAMES) for steps in X]
    model = new().fit(frames)
    shuffled = [frame[NAMES[::-1]].assign(note="text") for frame in frames]
    packed = Recordings.of([frame[NAMES[::-1]] for frame in frames])
    for form in shuffled, packed, X:
        assert_array_equal(numbers(model.transform(form)), numbers(model.transform(frames)))
    assert len(set(model.get_feature_names_out())) == numbers(model.transform(X)).shape[1]
    with pytest.raises(InputError, match=r'Recording 2 has no channel "MQ7"\. Closest: "MQ-7"'):
        model.transform([frames[0], frames[1].rename(columns={"MQ7": "MQ-7"})])
    with pytest.raises(InputError, match="has 2 channels"):
        model.transform([X[0][:, :2]])
    assert not hasattr(model.fit(X), "feature_names_in_")


def test_the_input_is_left_unchanged(new, X):
    block = np.array([steps[:40] for steps in X])
    block[0, 5, 1] = np.nan
    before = block.copy()
    for form in block, list(block), block[:1], [block[0]]:
        new().fit_transform(form)
    assert_array_equal(block, before)
    assert block.flags.writeable


def test_a_recording_does_not_depend_on_its_company(new, X):
    model = new().fit(X)
    odd = [X[0][:1], np.full((60, 3), np.nan), 1e9 * X[1]]
    together = model.transform(X + odd)
    for row, steps in enumerate(X + odd):
        assert_allclose(model.transform([steps])[0], together[row], rtol=1e-10, atol=1e-10)
    assert len(model.transform(Recordings.of(X)[:0])) == 0


def test_threads_change_nothing(new, X):
    threaded = "n_jobs" in new().get_params()
    many = Recordings.of(X * (50 if threaded else 1))  # more than one block
    expected = numbers(new(n_jobs=1).fit_transform(many))
    model = new(n_jobs=3).fit(many)
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(model.transform, [many] * 2):
            assert_array_equal(numbers(result), expected)


def test_gaps_are_interpolated(new, X):
    whole, torn = X[0].copy(), X[0].copy()
    whole[19:24, 0], whole[:3, 1] = np.linspace(whole[19, 0], whole[23, 0], 5), whole[2, 1]
    torn[20:23, 0], torn[:2, 1] = [np.nan, np.inf, -np.inf], np.nan
    model = new().fit(X)
    assert_allclose(model.transform([torn])[0], model.transform([whole])[0], atol=1e-9)


def test_a_channel_of_gaps_gives_gaps_and_spares_the_rest(new, X):
    dead = [steps * [1, np.nan, 1] for steps in X]
    for training in X, dead, X[:5] + dead[5:]:
        model = new().fit(training)
        assert np.isfinite(numbers(model.transform(X))).all()
        gaps = np.isnan(model.transform(dead)[0])
        assert 0 < gaps.mean() < 1
        named = [name.split()[0] for name in model.get_feature_names_out()]
        if "x1" in named:
            assert (gaps == (np.array(named) == "x1")).all()


@pytest.mark.parametrize(
    "change",
    [
        *(lambda x: x[:1], lambda x: x[:2], lambda x: x[:3], lambda x: 0 * x, lambda x: 0 * x + 7),
        *(lambda x: x - x[0], lambda x: -x, lambda x: x + 1e8, lambda x: x * 1e-6),
    ],
    ids=["1", "2", "3", "zero", "constant", "from zero", "negative", "offset", "small"],
)
def test_awkward_recordings_give_finite_results(new, X, change):
    changed = list(map(change, X))
    for training, later in (X, changed), (changed, X + changed):
        assert np.isfinite(numbers(new().fit(training).transform(later))).all()


@settings(max_examples=8)
@given(
    st.lists(
        st.lists(
            st.tuples(*[st.floats(width=32) | st.sampled_from([0, 1, 1e8])] * 3),
            min_size=1,
            max_size=12,
        ),
        min_size=1,
        max_size=7,
    )
)
def test_any_readings_give_no_infinity_and_no_gap_of_their_own(new, readings):
    result = numbers(new().fit_transform(readings))
    assert not np.isinf(result).any()
    assert np.isfinite(result).all() or np.isnan(Recordings.of(readings).values).any()


@pytest.mark.parametrize("kind", KINDS)
def test_a_senseless_setting_is_refused(kind, X):
    for name in kind().get_params().keys() - {"n_jobs", "random_state", "codes"}:
        for value in "nonsense", -7, np.nan, [[1, 2], 3]:
            with pytest.raises(InputError):
                kind(**{name: value}).fit(X)


def test_they_chain_in_a_pipeline_under_cross_validation(pulse, rng):
    y = np.arange(24) % 2
    X = [
        pd.DataFrame(
            100 + np.outer(pulse(80 + n, 20, 50, 5, 8), [9, 3 + 9 * y[n], 0]) * rng.uniform(1, 5),
            columns=NAMES,
        )
        + rng.normal(0, 0.1, (80 + n, 3))
        for n in range(24)
    ]
    chain = make_pipeline(
        *(signals.AmbientCompensator(["humidity"]), signals.Denoiser(), signals.Aligner()),
        *(signals.Resampler(40), signals.SensorResponse("log"), signals.ArrayNormaliser()),
        *(signals.ResponseFeatures(), RidgeClassifier()),
    ).set_output(transform="pandas")
    assert cross_val_score(chain, Recordings.of(X), y, cv=2, error_score="raise").min() == 1
    assert "MQ7 steady" in chain.fit(X, y)[-1].feature_names_in_
    assert list(chain[:-1].get_feature_names_out()) == list(chain[-1].feature_names_in_)
