"""Shape functions. Each gives the shapes that an op's results have if the op succeeds."""

from saturate.ops.shapes import arithmetic, indexing, layers, layout, simple  # noqa: F401
from saturate.ops.shapes.site import SHAPE_FUNCTIONS, Site

__all__ = ["SHAPE_FUNCTIONS", "Site"]
