"""Numbers and users' text as C source."""

import re

import numpy as np

from patrec.arrays import Array
from patrec.errors import InputError

C_TYPES = {
    "float64": "double",
    "float32": "float",
    "int8": "int8_t",
    "int16": "int16_t",
    "int32": "int32_t",
}
_LONGEST_STRING = 4095  # that a C99 compiler must take
_PLAIN = re.compile(rb'[^\x00-\x1f"\\?*\x7f-\xff]')
_NOT_FINITE = {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}


def string(text: object) -> str:
    r"""In ASCII, so that no compiler's code page changes it.

    >>> print(string('é "??/'))
    "\303\251 \042\077\077/"
    """
    if "\0" in (text := str(text)):
        raise InputError(
            f"{text[:60]!r} holds a zero character, which ends a string in C. Rename it, and "
            "train again."
        )
    data = text.encode(errors="backslashreplace")
    if len(data) > _LONGEST_STRING:
        return "(const char[]){" + "".join(f"'\\{byte:o}', " for byte in data) + "0}"
    parts = (chr(byte) if _PLAIN.match(bytes([byte])) else f"\\{byte:03o}" for byte in data)
    return f'"{"".join(parts)}"'


def remark(text: object) -> str:
    """For a comment, which it can neither end nor continue.

    >>> remark("甲醇 */ ??/")
    '甲醇 _/ __/'
    """
    return "".join(c if c.isprintable() and c not in "*?\\" else "_" for c in str(text)[:80])


def number(value: float) -> str:
    return _NOT_FINITE.get(text := repr(float(value)), text)


def array(name: str, values: Array) -> str:
    """Each number with the fewest digits that give it back exactly.

    >>> print(array("a", np.array([0.1, np.nan], np.float32)))
    static const float a[] = {
        0.1f,NAN,
    };
    """
    values = values.ravel()
    # Formatting takes most of an export's time, and many numbers repeat.
    distinct, places = np.unique(values, return_inverse=True)
    suffix = "f" * (values.dtype == np.float32)
    texts = [_NOT_FINITE.get(text) or text + suffix for text in map(str, distinct)]
    cells = np.array(texts, object)[places].tolist()
    width = max(1, 95 // (1 + max(map(len, texts))))
    lines = (f"    {','.join(cells[at : at + width])},\n" for at in range(0, len(cells), width))
    return f"static const {C_TYPES[values.dtype.name]} {name}[] = {{\n{''.join(lines)}}};"
