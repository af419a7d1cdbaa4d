"""Runs two programs in the installed TensorFlow, as their users would.

Only `graphs`, `functions`, `kernels` and `worker` import TensorFlow. They run in other processes.
"""
