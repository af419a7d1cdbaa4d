"""The installed TensorFlow as the judge: it runs two programs as their users would.

Only `graphs`, `functions` and `worker` import TensorFlow, and they run in other processes.
"""
