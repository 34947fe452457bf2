"""A folder of Parquet files that are one table, as Spark, Dask, DuckDB and pandas write it."""

import re
from pathlib import Path
from urllib.parse import unquote

from patrec.data.cells import tidy
from patrec.data.roles import Request

_PARQUET = re.compile(r".*\.(parquet|parq|pq)", re.IGNORECASE)
_PART = re.compile(r"(part[-._]\d.*|data_\d+|[0-9a-f]{32}-\d+)\.\w+")
_KEYS = re.compile(r"([^/=]+=[^/]*/)*[^/]+")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def parquet_parts(files: list[str], request: Request) -> list[str]:
    """Of a folder's files, the parts of such a table. None if they may be recordings.

    >>> parquet_parts(["_SUCCESS", "day=1/part-0.parquet"], Request())
    ['day=1/part-0.parquet']
    """
    parts = [file for file in files if not any(name[0] == "_" for name in file.split("/"))]
    if not all(_PARQUET.fullmatch(file) and _KEYS.fullmatch(file) for file in parts):
        return []
    kind = request.layout.kind if request.layout else None
    are_named = all(_PART.fullmatch(file.rpartition("/")[2]) for file in parts)
    is_plain = len(parts) == len(files) and not any("/" in file for file in parts)
    if kind == "table":  # a plain folder may also have a listing
        return parts if are_named or not is_plain else []
    return parts if are_named and (request.recording or kind != "recordings") else []


def partition_of(file: str, root: Path | None) -> dict[str, str | None]:
    """The columns that the folders between `root` and the file name.

    >>> partition_of("log/site=Le%20Mans/part-0.parquet", Path("log"))
    {'site': 'Le Mans'}
    """
    folders = (
        Path(file).relative_to(root).parent.parts
        if root and Path(file).is_relative_to(root)
        else ()
    )
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {tidy(unquote(key)): None if cell == _NO_VALUE else unquote(cell) for key, cell in pairs}
