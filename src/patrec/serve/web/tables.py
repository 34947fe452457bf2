"""The samples in a request's CSV, read as a file is."""

from pathlib import Path

from patrec.data import Dataset, Layout
from patrec.data.formats import TEXT_READERS, parse
from patrec.data.kinds import for_recordings_model, string_names
from patrec.data.long import read_long
from patrec.data.roles import Request
from patrec.data.source import Source, decode
from patrec.data.strings import read_strings
from patrec.errors import InputError
from patrec.serve.web.refusal import Refusal
from patrec.serve.web.samples import require_few

_NAME = "the request"
_MOST_LINES = 1_000_000
_PACKED = (b"PK\x03\x04", b"\x1f\x8b", b"PAR1", b"\x93NUMPY", b"MATLAB ", b"\xd0\xcf\x11\xe0")


def read_csv(body: bytes, layout: Layout, encoding: str | None, recording: str | None) -> Dataset:
    """Unlike a file, a body is never a list of other files, nor packed to less than its size."""
    source = Source(_NAME, body)
    if not body.startswith(_PACKED):
        decode(source, encoding)
    if body.startswith(_PACKED) or any(fits(source) for fits in TEXT_READERS):
        raise Refusal(415, "The body is a file of another format. Send CSV or JSON.")
    lines = source.data.count(b"\n")
    if lines > _MOST_LINES:
        raise Refusal(413, f"A request may hold {_MOST_LINES:,} lines. Split it.")
    request = Request(layout=layout, encoding="utf-8", recording=recording)
    if layout.kind == "recordings" and recording:
        data = read_long(source, request, recording)
    elif recording:
        raise InputError("The model takes no recordings. Leave out ?recording=.")
    elif layout.kind == "strings":
        names = string_names(source, request)
        data = read_strings(source, request, names[0], names)
    else:
        data = parse(source, request, {})[0]
        if layout.kind == "recordings":
            data = for_recordings_model(source, Path("-"), data, request)
    require_few(len(data.X))
    return data
