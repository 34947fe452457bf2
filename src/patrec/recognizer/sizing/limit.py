"""A number of bytes, as people write it."""

import re
from numbers import Real
from typing import Any

from patrec.errors import InputError

_SIZE = re.compile(r"(\d{1,15}(?:\.\d{1,15})?) *(?:([kmg])i?)?(?:b|bytes?)?", re.IGNORECASE)


def limit_in_bytes(size: Any) -> int:
    """
    >>> [limit_in_bytes(each) for each in ("64KB", "64k", "64 KiB", 65536, "1.5MB")]
    [65536, 65536, 65536, 65536, 1572864]
    """
    found = _SIZE.fullmatch(str(size).strip()) if isinstance(size, str | Real) else None
    count = int(float(found[1]) * 1024 ** " kmg".index((found[2] or " ").lower())) if found else 0
    if not count:
        raise InputError(
            f'The maximal size "{size}" is no size. Give --max-size as 64KB, 1.5MB or a number of '
            "bytes; a KB is 1,024 bytes."
        )
    return count


def size_text(count: int) -> str:
    """Rounded up, so that it is a limit that holds `count`.

    >>> size_text(1025), size_text(3 * 2**20)
    ('1.1 KB (1,025 bytes)', '3.0 MB (3,145,728 bytes)')
    """
    unit, name = (2**20, "MB") if count >= 2**20 else (2**10, "KB")
    return f"{-(-10 * count // unit) / 10:.1f} {name} ({count:,} bytes)"
