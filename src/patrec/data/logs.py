"""What logging programs put around a table of delimited text."""

import re

from patrec.data.source import Source

_LABVIEW_END = b"\n***End_of_Header***"
_HEAD_BYTES = 2**16
_DRESSINGS = {
    "the serial monitor's time stamps": re.compile(
        rb"^(?:\d\d:\d\d:\d\d[.:]\d{3} -> ?)", re.MULTILINE
    ),
    "a terminal's colour codes": re.compile(rb"\x1b\[[\d;]{0,20}m"),
}


def strip_terminal_text(source: Source) -> list[re.Pattern[bytes]]:
    """Take out what a terminal adds to the lines that an instrument prints, and give its forms."""
    found = []
    for what, pattern in _DRESSINGS.items():
        head = source.data[:_HEAD_BYTES]
        if (b" ->" in head or b"\x1b" in head) and pattern.search(head):
            source.data = pattern.sub(b"", source.data)
            source.note(f"left out {what}.")
            found.append(pattern)
    return found


def labview_table_line(source: Source) -> int | None:
    """Where the table starts in a LabVIEW measurement file, whose settings look like data."""
    if not source.data.startswith(b"LabVIEW Measurement"):
        return None
    names = source.data.find(b"\nX_Value", 0, _HEAD_BYTES)
    end = source.data.rfind(_LABVIEW_END, 0, names if names > 0 else _HEAD_BYTES)
    return source.line_at(end) + 2 if end > 0 else None
