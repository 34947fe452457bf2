"""One table after another into one file: CSV, Parquet or JSON."""

import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from patrec.arrays import Array
from patrec.bulk.writing import csv_bytes

_LABELS = ("decision", "best")


def is_parquet_name(name: str) -> bool:
    return name.lower().endswith((".parquet", ".parq", ".pq"))


def save_decisions(
    tables: Iterable[pd.DataFrame], classes: Array, file: BinaryIO, name: str
) -> None:
    if is_parquet_name(name):
        save_parquet(tables, classes, file)
    else:
        save_csv(tables, file)


def save_csv(tables: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """Each table is written on another thread, while the next is decided."""

    def write(table: pd.DataFrame, header: bool) -> None:
        if table["best"].dtype.kind == "f":
            table = table.astype({"best": object})  # a label is not rounded
        file.write(csv_bytes(table, header))

    with ThreadPoolExecutor(1) as writer:
        last = writer.submit(lambda: None)
        for number, table in enumerate(tables):
            last.result()
            last = writer.submit(write, table, number == 0)
        last.result()


def save_parquet(tables: Iterable[pd.DataFrame], classes: Array, file: BinaryIO) -> None:
    """Text is kept as it is, and numbers are not rounded."""
    import pyarrow.parquet as pq

    label, writer = pa.array(classes.tolist()).type, None

    def kind_of(name: Any, cells: "pd.Series[Any]") -> Any:
        if name in _LABELS:
            return label
        return pa.from_numpy_dtype(cells.dtype) if cells.dtype.kind in "biuf" else pa.string()

    with ExitStack() as stack:
        for table in tables:
            if writer is None:
                schema = pa.schema([(str(name), kind_of(name, c)) for name, c in table.items()])
                writer = stack.enter_context(pq.ParquetWriter(file, schema))
            columns = [pa.array(cells, from_pandas=True) for _, cells in table.items()]
            writer.write_table(pa.table(columns, names=schema.names).cast(schema))


def save_json(
    tables: Iterable[pd.DataFrame], notes: Callable[[], list[str]], file: BinaryIO
) -> None:
    """As `json.dumps` with an indent of 2 would write it, which is several times slower."""
    opening = '{\n  "decisions": [\n'
    for table in tables:
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        text = json.dumps(rows, separators=(",\n      ", ": "), default=str)[2:-2]
        text = text.replace("},\n      {", "\n    },\n    {\n      ")  # no string has a line end
        file.write(f"{opening}    {{\n      {text}\n    }}".encode())
        opening = ",\n"
    file.write(f"\n  ],{json.dumps({'warnings': notes()}, indent=2)[1:]}\n".encode())
