"""Everything that knows egglog: its language, its process, and how the e-graph gets there."""
