"""The rule language: grammar, syntax tree, checker, diagnostics and formatter. Internal."""
