from pathlib import Path

import pytest

from saturate.errors import SourceError
from saturate.ir.printer import print_module
from saturate.ir.reader import parse_module

EVERY_FORM = Path(__file__).with_name("syntax.mlir").read_text()
"""Each custom syntax, exactly as TensorFlow prints it."""


def reprint(text, **options):
    return print_module(parse_module(text), **options)


def refusal(text):
    with pytest.raises(SourceError) as caught:
        parse_module(text, "in.mlir")
    return caught.value


def function(*lines, arguments=""):
    return "\n".join([f"func.func @f({arguments}) {{", *lines, "return", "}"])


def with_attribute(text):
    return f'"x.y"() {{a = {text}}} : () -> ()'


def attribute(text):
    return parse_module(with_attribute(text)).op.body.ops[0].attrs["a"]
