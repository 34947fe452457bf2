"""A text in blocks of whole lines, to be parsed on all cores within bounded memory."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from patrec.data.scanning import without_returns

BLOCK_BYTES = 2**20
_MOST_THREADS = 8

Result = TypeVar("Result")


class Block(NamedTuple):
    start: int
    end: int
    first_line: int
    line_count: int

    def text(self, data: bytes) -> bytes:
        """Its lines, each with a line end."""
        text = without_returns(data[self.start : self.end])
        return text if text.endswith(b"\n") else text + b"\n"


def cut(data: bytes, first_line: int = 1, least_bytes: int = 0, top_line: int = 1) -> list[Block]:
    """The blocks from `first_line` on. `data` starts with the line `top_line`."""
    start, first_line = 0, max(first_line, top_line)
    for _ in range(first_line - top_line):
        start = data.find(b"\n", start) + 1 or len(data)
    chars, blocks = np.frombuffer(data, np.uint8), []
    while start < len(data):
        end = data.find(b"\n", start + max(BLOCK_BYTES, least_bytes)) + 1 or len(data)
        line_count = int(np.count_nonzero(chars[start : end - 1] == ord("\n"))) + 1
        blocks.append(Block(start, end, first_line, line_count))
        start, first_line = end, first_line + line_count
    return blocks


def parsed(parse: Callable[[Block], Result], blocks: list[Block]) -> Iterator[Result]:
    """Each block's result, in order. Only a few are worked out ahead."""
    if len(blocks) < 2:
        yield from map(parse, blocks)
        return
    # Once it has freed this much in one piece, glibc stops handing each block's arrays back to
    # the system, which would double the time. The pages are never touched.
    np.empty(30 * 2**20, np.uint8)
    threads = min(pa.cpu_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        ahead = deque(pool.submit(parse, block) for block in blocks[:threads])
        for block in blocks[threads:]:
            ahead.append(pool.submit(parse, block))
            yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
