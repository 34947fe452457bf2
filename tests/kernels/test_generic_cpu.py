import os
import subprocess
import sys
from pathlib import Path

CORE_CHECKS = [
    "test_vector.py",
    "test_neighbours.py::test_ties_go_to_the_earlier_row_at_any_offset",
    "test_neighbours.py::test_tight_clusters_far_apart_are_resolved",
    "test_hull.py",
    "test_partition.py",
    "../cluster/test_fuzzy_cmeans.py::test_steps_follow_the_formulas",
    "../cluster/test_linkages.py::test_the_tree_is_scipys",
    "../cluster/test_linkages.py::test_the_route_for_wide_data_gives_scipys_tree",
    "test_gaussian.py",
    "test_planes.py",
    "../density/test_parzen.py::test_a_number_gives_the_values_of_scikit_learn_near_and_far",
    "../density/test_mixture.py::test_narrow_kernels_far_apart_keep_their_digits",
    "test_layers.py::test_gradients_hold_at_any_depth_and_across_the_edges_of_vectors",
    "../neural/test_som.py::test_online_steps_follow_kohonens_rule",
    "test_smo.py::test_every_fold_and_c_is_solved_as_if_alone",
    "test_smo.py::test_values_and_tallies_follow_from_the_kernel_matrix",
]
SCRIPT = """
import sys, pytest
from patrec.kernels.vector import LANES
assert LANES == 8, LANES
sys.exit(pytest.main(sys.argv[1:]))
"""


def test_kernels_hold_on_a_cpu_without_wide_vectors_or_fused_multiplication(tmp_path):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    checks = [f"{Path(__file__).parent}{os.sep}{check}" for check in CORE_CHECKS]
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT, "-p", "no:cacheprovider", *checks],
        env=os.environ | settings | {"NUMBA_CPU_FEATURES": ""},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
