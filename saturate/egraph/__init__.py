"""The e-graph, which egglog holds: its schema, its process, and our snapshot of it."""
