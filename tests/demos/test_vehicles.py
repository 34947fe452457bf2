import numpy as np
import pytest

from patrec.demos import vehicle_exercise, vehicle_table


def test_the_table_has_eight_vehicles_of_each_type():
    table = vehicle_table()
    assert table.shape == (24, 4)
    assert table["label"].value_counts().to_dict() == {"bus": 8, "truck": 8, "car": 8}


@pytest.mark.parametrize("goal", [0.01, 1e-5])
@pytest.mark.parametrize("seed", range(5))
def test_the_3_8_3_network_reaches_the_goal_and_gets_all_24_right(goal, seed):
    exercise = vehicle_exercise(goal, random_state=seed)
    network, training = exercise.network, exercise.results.query("part == 'training'")
    targets = training["label"].to_numpy()[:, None] == network.classes_
    error = np.mean((training[network.classes_].to_numpy() - targets) ** 2)
    assert network.layer_sizes_.tolist() == [3, 8, 3]
    assert training.index.tolist() == list(range(0, 24, 2))
    assert error == pytest.approx(network.loss_, rel=1e-3)
    assert network.loss_ <= goal
    assert len(network.validation_loss_curve_) == network.n_iter_ < 100_000
    assert exercise.correct == 24
