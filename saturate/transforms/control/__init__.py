"""Conds and loops, between their three spellings: executor ops, regions and functions."""
