import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_softmax

from patrec.kernels import backpropagation
from patrec.kernels.backpropagation import ADAM, ERROR, GRADIENT, Rule, Run
from patrec.kernels.feedforward import matrices, net_inputs
from patrec.kernels.layers import LINEAR, LOGISTIC, RELU, SOFTMAX, TANH, Examples, Net

FUNCTIONS = {
    RELU: lambda z, slope: np.maximum(z, 0),
    TANH: lambda z, slope: np.tanh(slope * z),
    LOGISTIC: lambda z, slope: expit(slope * z),
    LINEAR: lambda z, slope: z,
}


class Problem:
    """A random network and examples, with the objective written out in float64."""

    def __init__(self, sizes, hidden, output, rows, slope=1.0, block=16, seed=0):
        random = np.random.default_rng(seed)
        self.sizes, self.net = np.array(sizes), Net.of(sizes, hidden, output, slope, block)
        self.places = self.net.places()
        self.net.weights[self.places] = random.normal(size=len(self.places)) / max(sizes) ** 0.5
        self.weights = self.net.weights[self.places].astype(float)
        targets = random.normal(size=(5, sizes[-1])) if output == LINEAR else np.eye(sizes[-1])
        X = random.normal(size=(rows, sizes[0])).astype(np.float32)
        self.examples = Examples(X, np.float32(targets), random.integers(len(targets), size=rows))

    def net_inputs(self, weights):
        *inner, last = matrices(weights, self.sizes)
        signals = self.examples.X.astype(float)
        for matrix in inner:
            signals = FUNCTIONS[self.net.hidden](signals @ matrix[:-1] + matrix[-1], self.net.slope)
        return signals @ last[:-1] + last[-1]

    def objective(self, weights, alpha=0.0):
        z, targets = self.net_inputs(weights), self.examples.targets[self.examples.labels]
        penalty = alpha * sum((each[:-1] ** 2).sum() for each in matrices(weights, self.sizes))
        if self.net.output == SOFTMAX:
            return (penalty / 2 - (log_softmax(z, axis=1) * targets).sum()) / len(z)
        misses = FUNCTIONS[self.net.output](z, self.net.slope) - targets
        return ((misses**2).sum() + penalty) / z.size

    def assert_gradient(self, alpha, places):
        run = Run(self.net, self.examples, Rule(GRADIENT, len(self.examples.X), alpha))
        assert run.epochs(1) == pytest.approx(self.objective(self.weights), rel=1e-5, abs=1e-6)
        assert run.objective == pytest.approx(self.objective(self.weights, alpha), 1e-5, 1e-6)
        differences = []
        for place in places:
            step = 1e-7 * (np.arange(len(self.weights)) == place)
            above, below = (self.objective(self.weights + s, alpha) for s in (step, -step))
            differences.append((above - below) / 2e-7)
        assert_allclose(self.net.gradient[self.places[places]], differences, rtol=1e-4, atol=1e-6)
        assert not np.delete(self.net.gradient, self.places).any()  # the padding stays empty


@pytest.mark.parametrize("hidden", [RELU, TANH, LOGISTIC])
@pytest.mark.parametrize("output", [SOFTMAX, LOGISTIC, LINEAR])
def test_every_gradient_agrees_with_finite_differences(hidden, output):
    problem = Problem([3, 8, 5, 3], hidden, output, rows=37, slope=1.7)
    problem.assert_gradient(0.3, np.arange(len(problem.weights)))


@settings(max_examples=40, deadline=None)
@given(
    st.lists(st.sampled_from([1, 2, 7, 8, 16, 31, 32, 33, 70]), min_size=2, max_size=5),
    st.sampled_from([TANH, LOGISTIC]),
    st.sampled_from([SOFTMAX, LOGISTIC, LINEAR]),
    st.integers(1, 40),
)
def test_gradients_hold_at_any_depth_and_across_the_edges_of_vectors(sizes, hidden, output, rows):
    problem = Problem(sizes, hidden, output, rows)
    problem.assert_gradient(0.1, np.linspace(0, len(problem.weights) - 1, 25).astype(int))


@pytest.mark.parametrize("hidden", [RELU, TANH, LOGISTIC])
@pytest.mark.parametrize("rows", [1, 3, 2000])
def test_the_short_and_the_long_way_of_answering_follow_the_formula(hidden, rows):
    problem = Problem([3, 8, 5, 2], hidden, LINEAR, rows, slope=0.6)
    X, mean, scale = problem.examples.X.astype(float), np.arange(3.0), np.full(3, 4.0)
    found = net_inputs(4 * X + mean, mean, scale, problem.weights, problem.sizes, hidden, 0.6, 1)
    assert_allclose(found, problem.net_inputs(problem.weights), atol=1e-12)


def test_adam_takes_the_steps_of_its_definition():
    problem, other = (Problem([3, 4, 2], TANH, SOFTMAX, rows=20) for _ in range(2))
    Run(problem.net, problem.examples, Rule(ADAM, 20, rate=0.05, momentum=0.9)).epochs(8)
    mean = square = 0
    for step in range(1, 9):
        Run(other.net, other.examples, Rule(GRADIENT, 20)).epochs(1)
        mean = 0.9 * mean + 0.1 * other.net.gradient
        square = 0.999 * square + 0.001 * other.net.gradient**2
        change = (1 - 0.999**step) ** 0.5 / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-8)
        other.net.weights[:] -= 0.05 * change
    assert_allclose(problem.net.weights, other.net.weights, atol=1e-5)


def test_a_shuffled_epoch_takes_each_row_once():
    problem = Problem([3, 4, 2], TANH, SOFTMAX, rows=101)
    run = Run(problem.net, problem.examples, Rule(ERROR, 30, shuffle=True))
    assert_allclose(run.epochs(3), problem.objective(problem.weights), rtol=1e-6)
    assert sorted(run.state.order) == list(range(101)) != list(run.state.order)


def test_threads_and_breaks_between_calls_change_no_bit(monkeypatch):
    def trained(n_jobs):
        problem = Problem([40, 70, 33, 3], RELU, SOFTMAX, rows=101, block=32)
        rule = Rule(ADAM, 50, 0.1, rate=0.01, momentum=0.9, noise=0.1, shuffle=True)
        return np.r_[
            Run(problem.net, problem.examples, rule, 5, n_jobs).epochs(3), problem.net.weights
        ]

    expected = trained(1)
    monkeypatch.setattr(backpropagation, "_WORK_FOR_THREADS", 1)
    monkeypatch.setattr(backpropagation, "_WORK_IN_A_CALL", 1)
    for n_jobs in 1, 2, 7:
        assert_array_equal(trained(n_jobs), expected)
