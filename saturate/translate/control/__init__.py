"""Conds and loops as terms of Switch, Merge, Enter, Exit and NextIteration, in any spelling."""
