"""In TensorFlow's process: single ops, run eagerly for the interpreter."""

from __future__ import annotations

import re
import resource
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.eager import context, execute

from saturate.errors import SaturateError
from saturate.formats.protobuf import tensors
from saturate.formats.protobuf.checkpoint import as_array
from saturate.formats.protobuf.export_nodes import NodeWriter
from saturate.formats.protobuf.flatten import Node
from saturate.formats.protobuf.origin import Origin
from saturate.interpreter.foreign import NO_KERNEL, Kept, Lent, Reply, Request
from saturate.interpreter.values import TensorList, boxed, unboxed
from saturate.ir.core import Module, Op
from saturate.ops.primitives import Array
from saturate.ops.table import BUILTIN

_SPARE_BYTES = 2**31  # an edge value may be taken for a size
_FAILURES = (
    tf.errors.FailedPreconditionError,
    tf.errors.InvalidArgumentError,
    tf.errors.OutOfRangeError,
)
_LACKS_KERNEL = ("No OpKernel", "is not in the list of allowed values", "Could not find device")


@dataclass
class _Run:
    key: str | None = None
    requests: int = 0
    kept: dict[Kept, Any] = field(default_factory=dict)


_latest = _Run()


def serve(key: str | None, requests: Sequence[Request]) -> Reply | None:
    """The reply to the last. None if those before the first were not served here."""
    global _latest
    run = _Run() if key is None else _latest
    if key is not None and (run.key != key or run.requests < requests[0].number):
        if requests[0].number:
            return None
        run = _latest = _Run(key)
    try:
        with _bounded_memory():
            return [_reply(run, request) for request in requests][-1]
    except tf.errors.OpError as error:
        if any(words in error.message for words in _LACKS_KERNEL):
            return Reply(error=NO_KERNEL, is_refused=True)
        message = re.sub(r"^.*?}} | \[Op:.*", "", error.message.partition("\n")[0])
        return Reply(error=message, is_refused=not isinstance(error, _FAILURES))
    except (SaturateError, MemoryError, TypeError, ValueError) as error:
        return Reply(error=str(error).partition("\n")[0], is_refused=True)


@contextmanager
def _bounded_memory() -> Iterator[None]:
    context.ensure_initialized()  # its threads need their stacks first
    before = resource.getrlimit(resource.RLIMIT_AS)
    if before[0] == resource.RLIM_INFINITY:
        limit = psutil.Process().memory_info().vms + _SPARE_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def _reply(run: _Run, request: Request) -> Reply:
    given, types = request.operands, request.types
    variables = {n: _variable(x) for n, x in enumerate(given) if isinstance(x, Lent)}
    inputs = [
        variables[n].handle if isinstance(x, Lent) else _tensor(run, request, n, x)
        for n, x in enumerate(given)
    ]
    name, count = request.name.removeprefix("tf."), len(types) - len(given)
    attrs = tuple(item for pair in _attributes(run, request) for item in pair)
    if request.draws:  # a kernel that is kept would go on with its stream
        context.context().clear_kernel_cache()
    for _ in range(request.draws or 1):
        outputs = execute.execute(name.encode(), count, inputs, attrs, context.context()) or []
    if any(x.shape.num_elements() > request.limit for x in outputs):
        raise ValueError(f"a result is past the limit of {request.limit:,} elements")
    is_list = name.startswith("TensorList")
    results = [
        boxed(_list_from(x, _element_dtype(request)))
        if is_list and x.dtype == tf.variant
        else _array(run, x, request)
        for x in outputs
    ]
    run.requests = request.number + 1
    return Reply(results, [as_array(each.numpy()) for each in variables.values()])


def _variable(lent: Lent) -> Any:
    if lent.contents is None:
        raise tf.errors.FailedPreconditionError(None, None, "a variable is not initialized")
    return tf.Variable(lent.contents)


def _tensor(run: _Run, request: Request, at: int, x: Array) -> Any:
    dtype = tf.as_dtype(tensors.data_type_of(request.types[at]))
    if dtype not in (tf.resource, tf.variant):
        return tf.constant(x, dtype)
    if isinstance(held := unboxed(x), TensorList):
        return _list_of(held, _element_dtype(request))
    if not all(isinstance(each, Kept) for each in x.flat):
        raise ValueError("an operand is a handle that TensorFlow does not have")
    handles = [run.kept[each] for each in x.flat]
    return tf.reshape(tf.stack(handles), x.shape) if x.ndim else handles[0]


def _array(run: _Run, x: Any, request: Request) -> Array:
    if x.dtype not in (tf.resource, tf.variant):
        return as_array(x.numpy())
    handles, found = tf.unstack(tf.reshape(x, [-1])) if x.shape.rank else [x], []
    for handle in handles:
        found.append(Kept(request.number, len(run.kept)))
        run.kept[found[-1]] = handle
    return np.array(found, object).reshape(x.shape)


def _element_dtype(request: Request) -> Any:
    """Of a list op. Where MLIR has no attribute for it, an operand or a result has that dtype."""
    definition = BUILTIN.lookup(request.name)
    assert definition
    typed = zip((*definition.inputs, *definition.outputs), request.types)
    types = (type for arg, type in typed if arg.type_attr == "element_dtype")
    found = request.attrs.value("element_dtype") or next(types, None)
    if found is None:
        raise ValueError("the dtype of its list is not known")
    return tf.as_dtype(tensors.data_type_of(found))


def _list_of(held: TensorList, dtype: Any) -> Any:
    items = {n: x for n, x in enumerate(held.items) if x is not None}
    shape = (
        -1 if held.element_shape is None else [-1 if n is None else n for n in held.element_shape]
    )
    handle = tf.raw_ops.TensorListReserve(
        element_shape=tf.constant(shape, tf.int32),
        num_elements=len(held.items),
        element_dtype=dtype,
    )
    for n, x in items.items():
        handle = tf.raw_ops.TensorListSetItem(input_handle=handle, index=n, item=x)
    return handle


def _list_from(handle: Any, dtype: Any) -> TensorList:
    items = (
        tf.raw_ops.TensorListGetItem(
            input_handle=handle, index=n, element_shape=-1, element_dtype=dtype
        )
        for n in range(tf.raw_ops.TensorListLength(input_handle=handle))
    )
    return TensorList(tuple(as_array(x.numpy()) for x in items), None)


def _attributes(run: _Run, request: Request) -> Iterator[tuple[str, Any]]:
    """As the exporter would write them. A table gets a name of this run's own."""
    count, origin, graph = len(request.operands), Origin(GraphDef()), GraphDef()
    ports = Node("", types=request.types[:count], name="in").ports
    node = Node(
        request.name.removeprefix("tf."), ports, request.types[count:], request.attrs, name="op"
    )
    NodeWriter(Module(Op("builtin.module")), origin, [node], None).write(graph.node)
    signature = origin.signatures[node.op]
    own = {"shared_name": f"{run.key}/{request.number}", "use_node_name_sharing": False}
    for name, kind in signature.attr_types.items():
        attr = signature.attr(graph.node[0], name)
        field = {"int": "i", "float": "f", "bool": "b", "string": "s"}.get(
            element := kind.removeprefix("list(").removesuffix(")"), element
        )
        values = list(getattr(attr.list, field)) if kind != element else [getattr(attr, field)]
        if field == "shape":
            values = [execute.make_shape(tf.TensorShape(x), name) for x in values]
        yield name, own.get(name, values if kind != element else values[0])
