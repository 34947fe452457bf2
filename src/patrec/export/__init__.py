"""A model as ONNX or as C."""

from patrec.export.c_folder import to_c
from patrec.export.onnx_file import to_onnx
from patrec.recognizer.lowering.footprint import Footprint

__all__ = ["Footprint", "to_c", "to_onnx"]
