"""Programs in one short line per op, for tests that need many small ones.

A value's first letter gives its type; see `_TYPES`, where the default is `tensor<i32>`.

    %a = Neg(%x) {attributes}     an op of TensorFlow; a name with a dot is taken as it is
    %a = 3                        a constant
    %a, %c1 = Neg(%x, %c0)        with a control result, an island
    %a, %b, %c = x.Switch(%x, %p) an executor op
    return %a                     and likewise `fetch`, and `yield` for a `tf.Yield`

Lines may be joined by `;`. Any other line is MLIR, as `tests.programs.mlir` takes it.
"""

import re

import saturate
from tests.programs import mlir

ENTRY = "attributes {tf.entry_function = {}}"

_TYPES = {"c": "$CTL", "f": "$F", "p": "$B", "q": "$B", "r": "$REF", "s": "$S"}
_TYPES |= {"v": "$VAR", "w": "$VAR", "t": "!tf_executor.token", "u": "tensor<?xi32>"}
_TERMINATORS = {"return": "func.return", "fetch": "x.fetch", "yield": "tf.Yield"}
_OP = re.compile(r"(?:(%[^=]+) = )?([\w.]+)\(([^()]*)\)( \{.*\})?( loc\(.*\))?")
_CONSTANT = re.compile(r"(%[^=]+) = (-?[\d.]+|true|false)(?: after (.*))?")


def function(arguments, body, name="@main", attributes=""):
    """The text of a function. Its last line says what it returns."""
    lines = _lines(body)
    signature = ", ".join(f"{each}: {_types([each])}" for each in _values(arguments))
    header = f"func.func {name}({signature}) -> ({_types(_values(lines[-1]))}) {attributes}"
    return mlir("\n".join([header + " {", *map(_expand, lines), "}\n"]))


def graph(arguments, nodes, name="@main", attributes=ENTRY):
    """The text of a function that is one graph. Its last line is the fetch."""
    fetched = [each for each in _values(_lines(nodes)[-1]) if each[1] != "c"]
    results = ", ".join(f"{each}_out" for each in fetched)
    opening = f"{results} = x.graph {{" if results else "x.graph {"
    return function(arguments, f"{opening}; {nodes}; }}; return {results}", name, attributes)


def counting_loop(body="%acc, %c_acc = AddV2(%acc_in, %i_in)", frame="loop"):
    """Nodes that count %i up to %n, and take %acc from %x to %out. %c_in is the body's pivot."""
    enter = f'{{frame_name = "{frame}", is_constant = false, parallel_iterations = 10}}'
    return f"""
        %zero, %c_zero = 0
        %i_0, %c_i0 = x.Enter(%zero) {enter}
        %acc_0, %c_s0 = x.Enter(%x) {enter}
        %limit, %c_limit = x.Enter(%n) {enter.replace("false", "true")}
        %i_back, %t_i, %c_ib = x.NextIteration.Source()
        %acc_back, %t_acc, %c_sb = x.NextIteration.Source()
        %i, %i_which, %c_i = x.Merge(%i_0, %i_back)
        %acc_now, %acc_which, %c_sn = x.Merge(%acc_0, %acc_back)
        %p_less, %c_less = Less(%i, %limit)
        %p_on, %c_on = x.LoopCond(%p_less)
        %i_end, %i_in, %c_is = x.Switch(%i, %p_on)
        %acc_end, %acc_in, %c_ss = x.Switch(%acc_now, %p_on)
        %i_copy, %c_in = Identity(%i_in)
        %one, %c_one = 1 after %c_in
        %i_next, %c_next = AddV2(%i_copy, %one)
        {body}
        x.NextIteration.Sink(%t_i, %i_next)
        x.NextIteration.Sink(%t_acc, %acc)
        %out, %c_out = x.Exit(%acc_end)
    """


def call(results, callee, operands):
    return f"{results} = StatefulPartitionedCall({operands}) {{f = {callee}}}"


def if_region(results, predicate, then, otherwise):
    header = f'{results}{" = " * bool(results)}"tf.IfRegion"({predicate})'
    types = f"($B) -> ({_types(_values(results))})"
    return f"{header} ({{; {then}; }}, {{; {otherwise}; }}) {{is_stateless = false}} : {types}"


def ops_named(module, name):
    return [op for op in module.op.walk() if op.name.endswith(f".{name}")]


def names(module):
    """The ops of TensorFlow's dialect, in order and without the prefix."""
    return [op.name[3:] for op in module.op.walk() if op.name.startswith("tf.")]


def optimized(text, **options):
    """The output of `optimize`, after it has been printed and read again."""
    return saturate.parse(str(saturate.optimize(text, **options).module))


def _lines(text):
    return [line for each in re.split(r"[;\n]", text) if (line := each.strip())]


def _values(text):
    return re.findall(r"%\w+", text or "")


def _types(values):
    return ", ".join(_TYPES.get(value[1], "$I") for value in values)


def _expand(line):
    if constant := _CONSTANT.fullmatch(line):
        results, value, controls = constant.groups("")
        attribute = f"{{value = dense<{value}> : {_types(_values(results)[:1])}}}"
        line = f"{results} = Const({controls}) {attribute}"
    word, _, rest = line.partition(" ")
    if word in _TERMINATORS:
        line = f"{_TERMINATORS[word]}({rest})"
    match = _OP.fullmatch(line)
    if not match:
        return line
    results, name, operands = _values(match[1]), match[2], _values(match[3])
    text = f"{match[1]} = " if results else ""
    if results and results[-1][1] == "c" and not name.startswith("x."):
        controls = [each for each in operands if each[1] == "c"]
        operands, results = [each for each in operands if each[1] != "c"], results[:-1]
        text += f"x.island({', '.join(controls)}) wraps " if controls else "x.island wraps "
    call = f'"{name if "." in name else "tf." + name}"({", ".join(operands)}){match[4] or ""}'
    return f"{text}{call} : ({_types(operands)}) -> ({_types(results)}){match[5] or ''}"
