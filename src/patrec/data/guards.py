"""What the readers of binary formats share: size limits, damage, and rows in place of lines."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from patrec.data.source import Source
from patrec.errors import InputError

_LINE_OUTSIDE_QUOTES = re.compile(r'("[^"]*")|\bline(?=s?\b)')


class RowSource(Source):
    """A source whose places are rows. The shared steps of reading call them lines."""

    def note(self, sentence: str) -> None:
        super().note(_in_rows(sentence))

    def error(self, sentence: str, line: int | None = None) -> InputError:
        place = f", row {line}:" if line else ""
        return InputError(f"{self.name}{place} {_in_rows(sentence)}")


@contextmanager
def reading_as(source: Source, kind: str) -> Iterator[None]:
    """Whatever a library raises while it parses the file means that the file is damaged."""
    with refusing_damage(source, kind), warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def refusing_damage(source: Source, kind: str) -> Iterator[None]:
    """`reading_as` without the filter on warnings, which all threads would share."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except MemoryError:
        raise source.error("does not fit in memory. Split it, or keep fewer columns.") from None
    except BaseException as error:  # A panic in a Rust library is no Exception.
        reason = " ".join(str(error).split())[:120] or type(error).__name__
        raise source.error(
            f"is damaged or cut off, or is not {kind} ({reason}). Copy or save it again."
        ) from None


def open_zip(source: Source) -> zipfile.ZipFile:
    with reading_as(source, "an Excel workbook, an ODS or .npz file or another zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(source.data))
    source.check_size(unpacked=sum(entry.file_size for entry in archive.infolist()))
    return archive


def _in_rows(sentence: str) -> str:
    return _LINE_OUTSIDE_QUOTES.sub(lambda found: found[1] or "row", sentence)
