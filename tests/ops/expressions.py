"""Small programs that are dense in zeros, units, repeats and layouts that undo each other.

Those put cycles into the e-graph, which is where a rule that only regroups never ends.
"""

import random

TYPE = "tensor<2x2x{}>"
BINARY = ["AddV2", "AddV2", "Mul", "Mul", "Sub", "Maximum", "Minimum", "MatMul"]
UNARY = ["Neg", "Neg", "Square", "Abs", "Relu"]


def expression_program(seed, dtype, size=14):
    rng, matrix = random.Random(seed), TYPE.format(dtype)
    lines, values = [], ["%a", "%b"]

    def emit(name, operands, type=matrix, attrs=""):
        names, types = (", ".join(part) for part in zip(*operands)) if operands else ("", "")
        lines.append(f'%{len(lines)} = "tf.{name}"({names}) {attrs} : ({types}) -> {type}')
        return f"%{len(lines) - 1}", type

    def constant(literal, type):
        return emit("Const", [], type, f"{{value = dense<{literal}> : {type}}}")

    def vector(numbers):
        return constant(numbers, f"tensor<{len(numbers)}xi32>")

    def operand():
        if rng.random() < 0.3:
            number = rng.choice([0, 0, 1, 1, -1, 2, 3])
            return constant(float(number) if dtype == "f32" else number, matrix)
        return rng.choice(values[-4:]), matrix

    for _ in range(size):
        kind = rng.random()
        if kind < 0.65:
            result = emit(rng.choice(BINARY), [operand(), operand()])
        elif kind < 0.8:
            result = emit(rng.choice(UNARY), [operand()])
        elif kind < 0.85:
            result = emit("AddN", [operand() for _ in range(3)])
        elif kind < 0.93:
            result = emit("Transpose", [operand(), vector([1, 0])])
        else:
            flat = emit("Reshape", [operand(), vector([4])], f"tensor<4x{dtype}>")
            result = emit("Reshape", [emit("Neg", [flat], flat[1]), vector([2, 2])])
        values.append(result[0])
    returned = f"return {', '.join(values[-3:])} : {matrix}, {matrix}, {matrix}"
    signature = f"(%a: {matrix}, %b: {matrix}) -> ({matrix}, {matrix}, {matrix})"
    return "\n".join([f"func.func @main{signature} {{", *lines, returned, "}"])
