"""A program as an ONNX graph. This needs the onnx extra."""
