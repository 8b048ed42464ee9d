"""An ONNX model in doubles. Only this package imports the `onnx` extra. Start at `model.py`."""
