"""Generated programs of any size, one op to an island, each with something to optimize."""

TENSOR = "tensor<8xf32>"
RESOURCE = f"tensor<!tf_type.resource<{TENSOR}>>"
UNARY = ("Tanh", "Identity", "Sin", "Neg", "Neg", "Cos")


class Function:
    """A function of `%x` and the predicate `%p`, whose body is one graph."""

    def __init__(self):
        self.lines = []
        self.types = {"%x": TENSOR, "%p": "tensor<i1>"}

    def __len__(self):
        return len(self.lines)

    def op(self, name, *operands, result=TENSOR, attrs="", after=()):
        """Add an op, and return its result; `control(result)` orders others after it."""
        value = f"%v{len(self)}"
        self.types[value] = result
        results = f"{value}, {control(value)}" if result else control(value)
        waits = f"({', '.join(after)})" if after else ""
        types = ", ".join(self.types[operand] for operand in operands)
        self.lines.append(
            f'{results} = tf_executor.island{waits} wraps "tf.{name}"({", ".join(operands)})'
            f" {attrs} : ({types}) -> {result or '()'}"
        )
        return value

    def constant(self, number):
        return self.op("Const", attrs=f"<{{value = dense<{number}.5> : {TENSOR}}}>")

    def executor_op(self, name, *operands, results):
        value = f"%v{len(self)}"
        self.types |= {f"{value}#{index}": TENSOR for index in range(results)}
        self.lines.append(f"{value}:3 = tf_executor.{name} {', '.join(operands)} : {TENSOR}")
        return [f"{value}#{index}" for index in range(results)]

    def total(self, values):
        """Their sum, as a balanced tree."""
        values = list(values)
        for index in range(0, 2 * len(values) - 2, 2):
            values.append(self.op("AddV2", values[index], values[index + 1]))
        return values[-1]

    def text(self, result, name="@main", controls=()):
        fetched = ", ".join([result, *controls])
        types = ", ".join([TENSOR, *["!tf_executor.control"] * len(controls)])
        return "\n".join(
            [
                f"func.func {name}(%x: {TENSOR}, %p: tensor<i1>) -> {TENSOR} {{",
                "  %result = tf_executor.graph {",
                *(f"    {line}" for line in self.lines),
                f"    tf_executor.fetch {fetched} : {types}",
                "  }",
                f"  return %result : {TENSOR}",
                "}\n",
            ]
        )


def control(value):
    return value.replace("%v", "%c")


def chain(size):
    function, value = Function(), "%x"
    for index in range(size):
        value = function.op(UNARY[index % len(UNARY)], value)
    return function.text(value)


def fan(size):
    function = Function()
    products = [function.op("Mul", "%x", function.constant(index)) for index in range(size // 4)]
    return function.text(function.total([function.op("Identity", value) for value in products]))


def diamonds(size):
    function, value = Function(), "%x"
    while len(function) < size:
        left, right = function.op("Sin", value), function.op("Neg", function.op("Cos", value))
        value = function.op("AddV2", function.op("Identity", left), right)
    return function.text(value)


def variables(size):
    """Each variable is read and then written, after the write of the one before."""
    function, value, last = Function(), "%x", []
    while len(function) < size:
        attrs = f'<{{container = "", shared_name = "v{len(function)}"}}>'
        handle = function.op("VarHandleOp", result=RESOURCE, attrs=attrs)
        read = function.op("ReadVariableOp", handle, after=last)
        value = function.op("Mul", function.op("Identity", read), value)
        last = [control(function.op("AssignVariableOp", handle, value, result=None))]
    return function.text(value, controls=last)


def conds(size):
    """One after another, each with a predicate of its own."""
    function, value = Function(), "%x"
    axes = function.op("Const", result="tensor<i32>", attrs="<{value = dense<0> : tensor<i32>}>")
    while len(function) < size:
        less = function.op("Less", value, "%x", result="tensor<8xi1>")
        predicate = function.op("Any", less, axes, result="tensor<i1>")
        otherwise, then = function.executor_op("Switch", value, predicate, results=2)
        branches = function.op("Sin", function.op("Identity", then)), function.op("Cos", otherwise)
        [value] = function.executor_op("Merge", *branches, results=1)
    return function.text(value)


def functions(size):
    main, value, texts = Function(), "%x", []
    for index in range(size // 8):
        callee = Function()
        result = callee.op("Mul", "%x", callee.constant(index))
        for name in UNARY[:5]:
            result = callee.op(name, result)
        texts.append(callee.text(result, f"private @f{index}"))
        attrs = f'<{{config = "", config_proto = "", executor_type = "", f = @f{index}}}>'
        value = main.op("PartitionedCall", value, "%p", attrs=attrs)
    return main.text(value) + "".join(texts)


def counter(size):
    """`i = i + 1`, unrolled."""
    function, scalar = Function(), "tensor<i32>"
    value = function.op("Cast", "%p", result=scalar)
    one = function.op("Const", result=scalar, attrs=f"<{{value = dense<1> : {scalar}}}>")
    for _ in range(size):
        value = function.op("AddV2", value, one, result=scalar)
    return function.text(function.op("Mul", "%x", function.op("Cast", value, result="tensor<f32>")))


def reshapes(size):
    function, value = Function(), "%x"
    for dims in [[2, 4], [4, 2], [2, 2, 2]] * (size // 6) + [[8]]:
        listed = f"tensor<{len(dims)}xi32>"
        shape = function.op("Const", result=listed, attrs=f"<{{value = dense<{dims}> : {listed}}}>")
        value = function.op(
            "Reshape", value, shape, result=f"tensor<{'x'.join(map(str, dims))}xf32>"
        )
    return function.text(value)


def unstacked(size):
    """`tf.stack([tf.sin(row) for row in tf.unstack(x)])`."""
    whole, rows = f"tensor<{size}x8xf32>", ", ".join([TENSOR] * size)
    lines = [f'%u:{size} = "tf.Unpack"(%x) {{axis = 0}} : ({whole}) -> ({rows})']
    lines += (f'%s{n} = "tf.Sin"(%u#{n}) : ({TENSOR}) -> {TENSOR}' for n in range(size))
    sines = ", ".join(f"%s{n}" for n in range(size))
    lines += f'%r = "tf.Pack"({sines}) {{axis = 0}} : ({rows}) -> {whole}', f"return %r : {whole}"
    return "\n".join([f"func.func @main(%x: {whole}) -> {whole} {{", *lines, "}\n"])


def wide_sum(size):
    function, values = Function(), ["%x"]
    for _ in range(size):
        values.append(function.op("Sin", values[-1]))
    return function.text(function.op("AddN", *values))


_ALL = chain, fan, diamonds, variables, conds, functions, counter, reshapes, unstacked, wide_sum
SHAPES = {shape.__name__: shape for shape in _ALL}
