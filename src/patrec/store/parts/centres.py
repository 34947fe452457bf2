"""Clusterings whose clusters are centres."""

from patrec.cluster.cmeans import CMeans
from patrec.store.parts.claims import ESTIMATOR, THREADS, Claims, Contents, Rules, within

CENTRES = ESTIMATOR | {"cluster_centers_": "finite clusters features", "labels_": "int rows"}

CONTENTS: Contents = {
    CMeans: CENTRES
    | THREADS
    | {"n_clusters_": "size clusters", "inertia_": float, "n_iter_": int}
    | {"inertia_curve_": "float64 counts or none"}
    | {"labels_": "int rows?"}  # those of a Dask array are not kept
}


def _cmeans(model: CMeans) -> Claims:
    yield "labels_", within(model.labels_, len(model.cluster_centers_))
    if (curve := getattr(model, "inertia_curve_", None)) is not None:
        yield "inertia_curve_", len(curve) >= model.n_clusters_


RULES: Rules = {CMeans: _cmeans}
