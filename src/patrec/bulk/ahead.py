"""Reading the next piece while this one is decided."""

import threading
from collections.abc import Generator, Iterable, Iterator
from queue import SimpleQueue
from typing import Any, TypeVar

Item = TypeVar("Item")


def emptied(items: list[Item]) -> Iterator[Item]:
    """The items, of which none is held on to."""
    while items:
        yield items.pop(0)


def ahead(items: Iterable[Item]) -> Generator[Item, None, None]:
    """The items, each made on another thread while the one before is in use.

    The thread is a daemon, and no pool's: one that waits on a pipe must not hold up the exit.
    """
    made: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
    goes_on: SimpleQueue[bool] = SimpleQueue()

    def make() -> None:
        try:
            for item in items:
                made.put((item, None))
                del item
                if not goes_on.get():
                    return
            made.put((None, StopIteration()))
        except BaseException as error:
            made.put((None, error))

    threading.Thread(target=make, name="patrec-reader", daemon=True).start()
    try:
        while not isinstance((result := made.get())[1], StopIteration):
            if result[1]:
                raise result[1]
            goes_on.put(True)
            yield result[0]
    finally:
        goes_on.put(False)
