"""Changes to the structure of a program, made in place."""
