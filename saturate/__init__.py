"""Optimize TensorFlow programs, and check them for equivalence, with rules and e-graphs."""

__version__ = "0.1.0"
