"""Prints a rule file in its one layout. Comments stay beside what they were written beside."""

from __future__ import annotations

from dsl import tree
from dsl.formatter.declarations import Declarations
from dsl.formatter.layout import render

WIDTH = 100


def format_file(file: tree.File) -> str:
    text = render(Declarations(file).all(), WIDTH).strip("\n")
    return text and text + "\n"
