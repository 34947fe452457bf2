"""`patrec cluster` from start to exit, on a 12-megapixel photo and on big tables."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import load_sample_image, make_blobs

from benchmarks.sets import Sets, Table
from benchmarks.timing import measure_command


def segmenting_table(sets: Sets) -> Table:
    yield ["input", "s", "MiB", "clusters", "error rate"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _photo().save(folder / "photo.jpg", quality=92)
        X, y = make_blobs(1_000_000, 10, centers=12, random_state=0)
        table = pd.DataFrame(X * np.logspace(-3, 3, 10)).add_prefix("x").assign(label=y)
        table.to_csv(folder / "table.csv", index=False, float_format="%.5g")
        inputs = {
            "china.jpg, enlarged to 4,000 × 3,000 with grain": folder / "photo.jpg",
            "s1, 5,000 × 2": sets.folder / "clustering/s1.csv",
            "birch1, 100,000 × 2": sets.folder / "clustering/birch1.csv.gz",
            "simulated, 1,000,000 × 10 in mixed units, 12 clusters": folder / "table.csv",
        }
        for title, path in inputs.items():
            out = folder / ("out.png" if path.suffix == ".jpg" else "out.csv")
            command = [sys.executable, "-m", "patrec", "cluster", path, "--out", out, "--json"]
            first = subprocess.run(command, capture_output=True, check=True)  # it also compiles
            facts = json.loads(first.stdout)
            seconds, mebibytes, _ = measure_command(command[:-1])
            error = f"{facts['error_rate']:.1%}" if "error_rate" in facts else ""
            yield [title, f"{seconds:.1f}", f"{mebibytes:.0f}", str(facts["n_clusters"]), error]


def _photo() -> Image.Image:
    """scikit-learn's, enlarged. Grain is added, as a smooth image would be too easy to decode."""
    large = Image.fromarray(load_sample_image("china.jpg")).resize((4000, 3000))
    grain = np.random.default_rng(0).integers(-8, 9, (3000, 4000, 3), np.int16)
    return Image.fromarray((grain + np.asarray(large)).clip(0, 255).astype(np.uint8))
