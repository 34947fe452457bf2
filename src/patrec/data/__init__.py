"""Files and folders in, `Dataset` out: tables, recordings, strings and images."""

from patrec.data.dataset import Dataset, Layout
from patrec.data.grid import read_cells
from patrec.data.reading import read

__all__ = ["Dataset", "Layout", "read", "read_cells"]
