"""Proves programs without effects equal by running both on symbols. Start at `decide.py`."""
