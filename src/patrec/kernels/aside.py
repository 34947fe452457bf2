"""Long library calls that Ctrl-C can still leave.

Python sees a signal only between calls, and one decomposition of a large matrix can take a minute.
So the main thread hands such a call to another, and only waits.
"""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from math import prod
from typing import ParamSpec, TypeVar

Params = ParamSpec("Params")
Result = TypeVar("Result")

_LEAST_WORK = 2**27  # rows × columns × the fewer of them; less never takes long
_GLANCE = 0.1  # seconds; on Windows a wait without an end is deaf too


def aside(call: Callable[Params, Result], *args: Params.args, **options: Params.kwargs) -> Result:
    """`call(*args, **options)`, which must release the GIL, and change nothing that is kept.

    After Ctrl-C it runs on to its end unheeded, and does not hold up the program's exit.

    >>> import numpy as np
    >>> float(aside(np.sum, np.ones((1000, 1000))))
    1000000.0
    """
    shapes = (getattr(each, "shape", ()) for each in args)
    is_small = all(prod(shape) * min(shape[-2:], default=0) < _LEAST_WORK for shape in shapes)
    if is_small or threading.current_thread() is not threading.main_thread():
        return call(*args, **options)
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call(*args, **options))
        except BaseException as error:
            outcome.set_exception(error)

    # The context holds NumPy's errstate.
    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    while not outcome.done():
        wait([outcome], _GLANCE)
    return outcome.result()
