"""Equality saturation: load, run, extract and emit. The only importer of egglog."""
