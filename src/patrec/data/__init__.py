"""Files in, `Dataset` out: delimited text, ARFF and LIBSVM, each plain or gzip."""

from patrec.data.dataset import Dataset, Layout
from patrec.data.grid import read_cells
from patrec.data.reading import read

__all__ = ["Dataset", "Layout", "read", "read_cells"]
