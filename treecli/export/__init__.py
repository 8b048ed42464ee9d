"""A model as code that predicts (SQL, Python, ONNX), or as a picture or a page."""
