"""Random programs built with TensorFlow's Python API, which owe nothing to our IR."""
