import argparse
import platform
import warnings
from importlib.metadata import version
from pathlib import Path

from joblib import cpu_count

from benchmarks import (
    amounts,
    banknotes,
    clusterings,
    cmeans,
    covers,
    densities,
    discriminants,
    drift,
    exports,
    fuzzy_sets,
    growth,
    honesty,
    maps,
    networks,
    one_sample,
    reading,
    recognition,
    recordings,
    reports,
    rough_sets,
    rules,
    selection,
    serving,
    signals,
    sizes,
    speed,
    streaming,
    strings,
    width,
    workers,
)
from benchmarks.segmenting import segmenting_table
from benchmarks.sets import Sets

TABLES = {
    "speed": speed.speed_table,
    "commands": speed.command_table,
    "growth": growth.growth_table,
    "width": width.width_table,
    "scale": speed.scale_table,
    "reading": reading.reading_table,
    "guide": recognition.guide_table,
    "holdout": recognition.holdout_table,
    "accuracy": recognition.accuracy_table,
    "fuzzy-sets": fuzzy_sets.fuzzy_sets_table,
    "unknown": recognition.unknown_table,
    "loss": recognition.loss_table,
    "reducts": rough_sets.reducts_table,
    "rough-rules": rough_sets.rules_table,
    "rough-network": rough_sets.network_table,
    "caps": rules.caps_table,
    "minimax": rules.minimax_table,
    "coverage": honesty.coverage_table,
    "runs": honesty.new_run_table,
    "series": recordings.series_table,
    "smellnet": recordings.smellnet_table,
    "convolutions": signals.convolutions_table,
    "strings": strings.strings_table,
    "drift": drift.drift_table,
    "two-batches": drift.two_batches_table,
    "amounts": amounts.amounts_table,
    "bp-speed": networks.speed_table,
    "networks": networks.accuracy_table,
    "segmenting": segmenting_table,
    "cmeans": cmeans.speed_table,
    "optima": cmeans.optima_table,
    "counts": cmeans.count_table,
    "linkages": clusterings.linkage_table,
    "fuzzy": clusterings.fuzzy_table,
    "map-speed": maps.speed_table,
    "map-quality": maps.quality_table,
    "capacity": maps.capacity_table,
    "densities": densities.speed_table,
    "density-classifiers": densities.classifier_table,
    "sharing": densities.sharing_table,
    "coil": covers.coil_table,
    "covers": covers.ordinary_table,
    "banknotes": banknotes.banknotes_table,
    "discriminants": discriminants.accuracy_table,
    "forward": selection.forward_table,
    "bounding": selection.bounding_table,
    "sensors": selection.sensors_table,
    "perceptron": discriminants.perceptron_table,
    "reports": reports.cost_table,
    "mislabels": reports.mislabel_table,
    "one-sample": one_sample.one_sample_table,
    "watch": serving.watching,
    "serve": serving.serving,
    "c": exports.c_table,
    "onnx": sizes.onnx_table,
    "sizes": sizes.size_table,
    "streaming": streaming.streaming_table,
    "dask-blocks": workers.blocks_table,
    "dask-search": workers.search_table,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Print the tables.")
    parser.add_argument("data", type=Path, help="the data folder; see docs/benchmarks.md")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()}")
    if not (arguments.data / "letter").is_dir():
        parser.error(f"{arguments.data} is not laid out as docs/benchmarks.md describes")
    warnings.simplefilter("ignore")
    packages = ", ".join(f"{name} {version(name)}" for name in ("patrec", "scikit-learn", "numba"))
    print(
        f"{cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {packages}"
    )
    for name in arguments.tables or TABLES:
        print(f"\n## {name}\n")
        rows = TABLES[name](Sets(arguments.data))
        header = next(rows)
        print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
