"""A model as ONNX or as C."""

from patrec.export.c_folder import to_c
from patrec.export.footprint import Footprint

__all__ = ["Footprint", "to_c"]
