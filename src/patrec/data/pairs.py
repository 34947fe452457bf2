"""A block of LIBSVM lines as arrays, with no step that goes through it word by word."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from patrec.arrays import FloatArray, IntArray
from patrec.data.blocks import Block
from patrec.data.cells import is_number
from patrec.data.columnar import Strings, word_spans
from patrec.data.source import Source
from patrec.errors import InputError

_COMMENT = re.compile(rb"#[^\n]*+|```[^\n]*+")
_QUERY = re.compile(rb"qid:\d++(?=\s)")
_WORD = re.compile(r"[^\0- ]+")


class Pairs(NamedTuple):
    """An entry for each sample, and then one for each index:value pair."""

    lines: IntArray
    targets: Strings  # The label, with its ";amount" if it has one.
    counts: IntArray  # Of each sample's pairs.
    indices: NDArray[np.int32]
    values: FloatArray


def parse_pairs(source: Source, block: Block) -> Pairs:
    text = block.text(source.data)
    if b"#" in text or b"`" in text:
        text = _COMMENT.sub(b"", text)
    if b"q" in text:
        text = _QUERY.sub(b"", text)
    chars = np.frombuffer(b"\n" + text, np.uint8)
    is_colon = chars == ord(":")
    words = word_spans(chars, (chars > ord(" ")) & ~is_colon)
    is_value, is_index = is_colon.take(words.starts - 1), is_colon.take(words.ends)
    first_words = words.bounds[:-1].searchsorted(np.flatnonzero(chars == ord("\n")), "right") // 2
    has_sample = first_words[1:] > first_words[:-1]
    sizes, firsts = np.diff(first_words)[has_sample], first_words[:-1][has_sample]
    is_labelled = ~is_index[firsts]
    index_words = np.flatnonzero(is_index)
    if not (
        np.count_nonzero(is_colon) == len(index_words) == np.count_nonzero(is_value)
        and len(is_index) == 2 * len(index_words) + np.count_nonzero(is_labelled)
        and not (is_value & is_index).any()
    ):
        raise _first_fault(source, block, text)

    try:
        indices = words.take(index_words).cast(pa.int32()).to_numpy()
        values = words.take(index_words + 1).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        raise _first_fault(source, block, text) from None
    counts = sizes // 2
    rises = np.diff(indices, prepend=np.int32(-1)) > 0
    rises[(counts.cumsum() - counts)[counts > 0]] = True
    if not rises.all() or indices.min(initial=0) < 0:
        raise _first_fault(source, block, text)
    targets = words.take(firsts)
    if not is_labelled.all():
        targets = pc.if_else(is_labelled, targets, "")
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    return Pairs(block.first_line + np.flatnonzero(has_sample), targets, counts, indices, values)


def _first_fault(source: Source, block: Block, text: bytes) -> InputError:
    for line, content in enumerate(text.decode().split("\n"), block.first_line):
        previous = -1
        for position, pair in enumerate(_WORD.findall(content)):
            index, colon, value = pair.partition(":")
            if position == 0 and not colon:
                continue
            if not (index.isascii() and index.isdecimal() and _is_float(value)):
                fault = "is not index:number. Correct it, or remove the line if it is cut off."
            elif len(index) > 100 or int(index) >= 2**31:
                fault = "has too large an index. Correct it."
            elif int(index) <= previous:
                fault = f"follows index {previous}. Write each index once, in rising order."
            else:
                previous = int(index)
                continue
            return source.error(f'"{pair[:60]}" {fault}', line)
    return source.error("is not valid LIBSVM text. Export it again.")


def _is_float(text: str) -> bool:
    words = ("nan", "inf", "infinity")
    return (is_number(text) and "," not in text) or text.lower().lstrip("+-") in words
