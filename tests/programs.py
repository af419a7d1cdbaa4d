"""A shorthand for the small programs of tests."""

import re

from saturate.ir.reader import parse_module

_TYPES = {
    "I": "tensor<i32>",
    "F": "tensor<f32>",
    "B": "tensor<i1>",
    "S": "tensor<!tf_type.string>",
    "VAR": "tensor<!tf_type.resource<tensor<i32>>>",
    "REF": "tensor<!tf_type.int32ref>",
    "CTL": "!tf_executor.control",
}


def mlir(text):
    """With `$I` for `tensor<i32>` and so on, and `x.` for `tf_executor.`."""
    text = re.sub(r"\$([A-Z]+)", lambda match: _TYPES[match[1]], text)
    return re.sub(r"\bx\.(?=[A-Za-z_])", "tf_executor.", text)


def program(text, path="<input>"):
    return parse_module(mlir(text), path)


def graph(arguments, result, nodes, attributes="attributes {tf.entry_function = {}}"):
    """The text of a `main` that returns the one result of a graph."""
    return f"""func.func @main({arguments}) -> {result} {attributes} {{
      %result = x.graph {{{nodes}}}
      func.return %result : {result}
    }}"""


def chain(type, *steps, result=None):
    """The text of a `main` of %x and %y, whose steps are such as `Neg x` and `Sub 0 y`.

    A number stands for the result of an earlier step, and the step `= 2.0` is a constant.
    """
    lines = []
    for number, step in enumerate(steps):
        name, *operands = step.split()
        made = result if result and number == len(steps) - 1 else type
        if name == "=":
            call = f'"tf.Const"() {{value = dense<{operands[0]}> : {type}}} : ()'
        else:
            values = ", ".join(f"%{operand}" for operand in operands)
            call = f'"tf.{name}"({values}) : ({", ".join([type] * len(operands))})'
        lines.append(f"  %{number} = {call} -> {made}\n")
    result, last = result or type, len(steps) - 1 if steps else "x"
    header = f"func.func @main(%x: {type}, %y: {type}) -> {result} {{\n"
    return mlir(f"{header}{''.join(lines)}  func.return %{last} : {result}\n}}\n")
