"""Which reader a file gets. Formats go by content: LIBSVM files have any extension or none."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from patrec.data.binary import read_binary
from patrec.data.dataset import Dataset
from patrec.data.delimited import read_delimited
from patrec.data.libsvm import is_libsvm, read_libsvm
from patrec.data.roles import Request
from patrec.data.source import SAVE_AS, Source, decode, open_source
from patrec.data.weka import is_arff, read_arff

Reader: TypeAlias = Callable[[Source, Request], Dataset]

# Delimited text is what is left.
TEXT_READERS: dict[Callable[[Source], bool], Reader] = {is_arff: read_arff, is_libsvm: read_libsvm}
OTHER_TEXT_SUFFIXES = {".ts", ".json", ".jsonl", ".html", ".xml"}


def read_file(path: Path, request: Request) -> tuple[Dataset, bool]:
    """The file's data, and whether it is LIBSVM text, which leaves out columns of zeros."""
    source = open_source(path)
    if (data := read_binary(source, request)) is not None:
        return data, False
    if (suffix := Path(path.name.lower().removesuffix(".gz")).suffix) in OTHER_TEXT_SUFFIXES:
        raise source.error(f"is a {suffix} file, which patrec does not read. {SAVE_AS}")
    decode(source, request.encoding)
    reader = next((each for fits, each in TEXT_READERS.items() if fits(source)), read_delimited)
    return reader(source, request), reader is read_libsvm
