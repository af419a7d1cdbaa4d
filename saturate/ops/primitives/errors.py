"""The ways in which a kernel gives no result."""

from typing import Any


class KernelError(Exception):
    """The op gives no result: TensorFlow would raise an error."""


class BadValue(KernelError):
    """An operand has a valid shape and an invalid element, such as a zero divisor."""


class Unsupported(KernelError):
    """TensorFlow may well give a result, but we cannot tell which."""


def require(condition: Any, message: str) -> None:
    if not condition:
        raise KernelError(message)
