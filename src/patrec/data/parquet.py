"""Parquet, and Feather (Arrow IPC)."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from patrec.data.dataset import Dataset
from patrec.data.guards import reading_as
from patrec.data.partitions import partition_of
from patrec.data.roles import Request, Roles, assign_roles
from patrec.data.source import Source
from patrec.data.typed import assemble_typed, column_names, text_columns

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(source: Source, request: Request) -> Dataset:
    import pyarrow.parquet as pq

    with reading_as(source, "a Parquet file"):
        file = pq.ParquetFile(pa.BufferReader(source.data))
        schema, metadata = file.schema_arrow, file.metadata
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
        unpacked = sum(group.total_byte_size for group in groups)
        source.check_size(columns=len(schema), cells=rows * len(schema), unpacked=unpacked)
        flat = flat_columns(source, schema)
        # Kept as a dictionary, a long text that fills many rows is unpacked only once.
        file = pq.ParquetFile(
            pa.BufferReader(source.data),
            metadata=metadata,
            read_dictionary=flat,
            page_checksum_verification=True,
        )
        stored = file.read(columns=flat, use_pandas_metadata=False)
        if flat and len(stored) != rows:
            raise ValueError(f"{len(stored):,} of {rows:,} rows were found")
        return _read_table(source, stored, schema, request)


def flat_columns(source: Source, schema: Any) -> list[str]:
    column_names(source, schema.names)
    return [field.name for field in schema if not _is_nested(field.type)]


def read_feather(source: Source, request: Request) -> Dataset:
    import pyarrow.dataset

    with reading_as(source, "a Feather file"):
        file = pyarrow.dataset.IpcFileFormat().make_fragment(pa.py_buffer(source.data))
        schema = file.physical_schema
        source.check_size(columns=len(schema), cells=file.count_rows() * len(schema))
        stored = pa.ipc.open_file(pa.py_buffer(source.data)).read_all()
        return _read_table(source, stored, schema, request)


def _read_table(source: Source, stored: Any, schema: Any, request: Request) -> Dataset:
    """`stored` is the Arrow table, which need not have the nested columns of `schema`."""
    table = frame_of(source, stored, schema, request)
    return assemble_typed(source, table, roles_in(source, table, schema, request), request)


def roles_in(source: Source, table: pd.DataFrame, schema: Any, request: Request) -> Roles:
    unnamed = [name for name in table.columns if _UNNAMED_INDEX.fullmatch(name)]
    if unnamed and not request.layout:
        source.note("the unnamed pandas index is not taken as a feature.")
    request = replace(request, ignore=[*request.ignore, *unnamed])
    roles = assign_roles(source, list(table.columns), request, text=text_columns(table))
    used = {*roles.features, roles.label, roles.group}
    for name, kind in zip(column_names(source, schema.names), schema.types, strict=True):
        if name in used and _is_nested(kind):
            raise source.error(
                f'column "{name}" holds {str(kind)[:60]}, not one number or text to a cell. '
                "Spread it over several columns, or --ignore it."
            )
    return roles


def frame_of(
    source: Source, stored: Any, schema: Any, request: Request, skipped: int = 0
) -> pd.DataFrame:
    """The columns as pandas would write them to CSV, its index first, after `skipped` rows.

    Those that `stored` lacks, or that are nested, are empty. The keys of a partition come in front.
    """
    stored.validate(full=True)  # Arrow trusts offsets and indices, and crashes on wrong ones.
    present = set(stored.column_names)
    columns = [
        pa.nulls(len(stored))
        if _is_nested(field.type) or field.name not in present
        else _plain(stored[field.name])
        for field in schema
    ]
    # With a gap among them, whole numbers would turn into floats, and long ones lose digits.
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    names = column_names(source, schema.names)
    table: pd.DataFrame = pa.table(columns, names).to_pandas(
        types_mapper=exact.get if any(column.null_count for column in columns) else None
    )
    for name, column, declared in zip(names, columns, schema.types, strict=True):
        if pa.types.is_dictionary(column.type) and not pa.types.is_dictionary(declared):
            table[name] = table[name].astype(object)
    index = []
    for level in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, str):
            index.append(level)
        elif level["name"] is not None and str(level["name"]) not in names:  # A range.
            table.insert(
                0, str(level["name"]), level["start"] + level["step"] * (table.index + skipped)
            )
    if index:
        table = table[sorted(table.columns, key=lambda name: name not in index)]
    for key, value in reversed(partition_of(source.name, request.root).items()):
        if key not in table:
            table.insert(0, key, pd.Series(value, table.index, object))
    return table


def _is_nested(kind: Any) -> bool:
    return bool(pa.types.is_nested(getattr(kind, "storage_type", kind)))


def _plain(column: Any) -> Any:
    """In a type that pandas holds as numbers, times or text."""
    if pa.types.is_decimal(column.type):  # By way of text, each becomes the nearest float.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    return column
