"""Dask arrays and tables as input: telling them apart, and answering them block by block."""

import copy
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar, cast
from uuid import uuid4

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array
from patrec.errors import InputError
from patrec.kernels.pool import single_blas_thread
from patrec.kernels.workers import computed

Function = TypeVar("Function", bound=Callable[..., Any])

_MOST_GATHERED = 2**28  # bytes


def is_lazy(X: Any) -> bool:
    """Whether it is one of Dask's collections. Dask itself is not imported to tell."""
    return type(X).__module__.startswith("dask")


def require_in_memory(X: Any) -> None:
    """Refuse to pull in a Dask collection, unless it is known to be small."""
    if not is_lazy(X):
        return
    size = X.nbytes if type(X).__name__ == "Array" else np.nan
    if not size <= _MOST_GATHERED:
        extent = "unknown size" if np.isnan(size) else f"{size / 2**30:,.1f} GiB"
        raise InputError(
            f"This needs all its rows in memory, and X is a Dask collection of {extent}. "
            "Give it a sample, or X.compute() if that fits. CMeans, FuzzyCMeans, GaussianMixture, "
            'GaussianBayes and SOM(solver="batch") work block by block.'
        )


def lazy_rows(X: Any) -> tuple[Any, Any]:
    """A Dask array whose blocks are whole rows, and one row of zeros with the columns of X."""
    names = getattr(X, "columns", None) if X.ndim == 2 else None
    if names is not None:
        if others := [name for name, dtype in X.dtypes.items() if dtype.kind not in "biuf"]:
            raise InputError(
                f'The column "{others[0]}" of X is not numbers. Leave it out, or convert it.'
            )
        X = X.astype(np.float64).to_dask_array()
    if X.ndim != 2 or X.dtype.kind not in "biuf" or X.shape[1] == 0:
        raise InputError(
            f"X must be real numbers in rows × features, and is {X.dtype} in the shape {X.shape}. "
            "Make one feature a column, by X[:, None]."
        )
    if np.isnan(X.shape[1]):
        X = with_sizes(X)
    zeros = np.zeros((1, X.shape[1]))
    return X.rechunk({1: -1}), zeros if names is None else pd.DataFrame(zeros, columns=names)


def with_sizes(array: Any) -> Any:
    """As `compute_chunk_sizes`, which would change the array, and wait for ever for workers."""
    axes = range(array.ndim)
    shapes = array.map_blocks(
        lambda block: np.reshape(block.shape, (1,) * block.ndim + (-1,)),
        chunks=(*(1 for _ in axes), array.ndim),
        new_axis=array.ndim,
        meta=np.empty((0,) * (array.ndim + 1), int),
    )
    shapes = computed(shapes)
    sizes = [
        np.moveaxis(shapes[..., axis], axis, 0).reshape(shapes.shape[axis], -1) for axis in axes
    ]
    chunks = tuple(tuple(each[:, 0].tolist()) for each in sizes)
    return type(array)(array.dask, array.name, chunks, meta=array._meta)


def blockwise(method: Function) -> Function:
    """Let a method that answers each row by itself give a Dask array for a Dask collection."""

    @wraps(method)
    def answer(self: Any, X: Any) -> Any:
        if not is_lazy(X):
            return method(self, X)
        check_is_fitted(self)
        rows, zeros = lazy_rows(X)
        nothing = np.asarray(method(self, zeros))[:0]  # which also checks the columns
        model = without_lazy(self)  # a copy, so that a later fit changes no answer
        model.n_jobs = 1
        vars(model).pop("feature_names_in_", None)
        return rows.map_blocks(
            partial(_answer_block, model, method.__name__, nothing),
            chunks=(rows.chunks[0], *nothing.shape[1:]),
            drop_axis=1 if nothing.ndim == 1 else None,
            dtype=nothing.dtype,
            meta=nothing,
            name=f"{method.__name__}-{uuid4().hex}",
        )

    return cast("Function", answer)


def _answer_block(model: Any, method: str, nothing: Array, X: Array) -> Array:
    with single_blas_thread():
        return np.asarray(getattr(model, method)(X)) if len(X) else nothing


def without_lazy(model: Any) -> Any:
    """A copy in which the results that have a row for each row of a Dask collection have none."""
    given, model = model, copy.copy(model)
    for name, value in vars(given).items():
        if name.endswith("_") and is_lazy(value):
            vars(model)[name] = np.empty((0, *value.shape[1:]), value.dtype)
    return model
