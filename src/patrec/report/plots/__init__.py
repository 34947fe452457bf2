"""Pictures of data, scores and methods. Each function takes `ax` and returns the axes.

Without `ax`, a plot makes a pyplot figure. With `ax`, it touches neither pyplot nor rcParams.
"""

from patrec.drawing.canvas import blank_axes
from patrec.drawing.palette import COLOURS
from patrec.report.plots.bars import candidates, class_counts, importance
from patrec.report.plots.clusters import cj_curve, cluster_profiles, cluster_sizes, dendrogram
from patrec.report.plots.confusion import confusion
from patrec.report.plots.curves import calibration, error_reject, roc
from patrec.report.plots.densities import density
from patrec.report.plots.fuzzy import memberships
from patrec.report.plots.groups import accuracy_by_group, drift
from patrec.report.plots.hopfield import energy, patterns
from patrec.report.plots.learning import learning_curve, selection_curve, training_curve
from patrec.report.plots.linear import discriminant_lines, discriminant_planes
from patrec.report.plots.maps import sample_map
from patrec.report.plots.profiles import radar, traces
from patrec.report.plots.regions import decision_regions
from patrec.report.plots.som import som_lattice, u_matrix
from patrec.report.plots.trees import parse_tree

__all__ = [
    "COLOURS",
    "accuracy_by_group",
    "blank_axes",
    "calibration",
    "candidates",
    "cj_curve",
    "class_counts",
    "cluster_profiles",
    "cluster_sizes",
    "confusion",
    "decision_regions",
    "dendrogram",
    "density",
    "discriminant_lines",
    "discriminant_planes",
    "drift",
    "energy",
    "error_reject",
    "importance",
    "learning_curve",
    "memberships",
    "parse_tree",
    "patterns",
    "radar",
    "roc",
    "sample_map",
    "selection_curve",
    "som_lattice",
    "traces",
    "training_curve",
    "u_matrix",
]
