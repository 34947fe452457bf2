"""The optional dependencies."""

from importlib.util import find_spec

from patrec.errors import InputError

_MODULES = {"dask": ("dask", "distributed"), "onnx": ("onnx",), "serve": ("fastapi", "uvicorn")}


def require_extra(extra: str, purpose: str) -> None:
    """Refuse with the command that installs what `purpose` needs."""
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(
            f"{purpose} needs the {extra} extra. Install it with: pip install 'patrec[{extra}]'"
        )
