"""A model as ONNX or as C."""
