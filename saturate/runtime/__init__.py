"""Runs two programs in the installed TensorFlow, as their users would.

Only `graphs`, `functions` and `worker` import TensorFlow, and they run in other processes.
"""
