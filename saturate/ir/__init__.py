"""Programs in memory, and MLIR text in and out."""
