"""TensorFlow's passes around islands, by their own names, and pipelines of them."""

from saturate.passes.pipeline import run_pipeline

__all__ = ["run_pipeline"]
