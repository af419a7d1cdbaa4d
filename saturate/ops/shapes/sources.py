"""Shapes of ops that make tensors from shapes, variables or nothing."""

from __future__ import annotations

from saturate.ir.types import Shape
from saturate.ops.facts import subtype
from saturate.ops.shapes.site import Site, shape_of


@shape_of("""
    EmptyTensorList IsVariableInitialized L2Loss Rank ShardedFilename Size
    TensorArrayScatterV3 TensorArraySizeV3 TensorArrayWriteV3 TensorListFromTensor TensorListLength
    TensorListReserve TensorListSetItem TensorListPushBack ToBool VarHandleOp VarIsInitializedOp
""")
def scalar(site: Site) -> Shape:
    return ()


@shape_of("""
    Empty Fill RandomStandardNormal RandomUniform RandomUniformInt StatelessRandomNormal
    StatelessRandomNormalV2 StatelessRandomUniform StatelessRandomUniformInt
    StatelessRandomUniformIntV2 StatelessRandomUniformV2 StatelessTruncatedNormal
    StatelessTruncatedNormalV2 StridedSliceGrad TruncatedNormal
""")
def spelled_by_first(site: Site) -> Shape:
    return site.dims(0)


@shape_of("ScatterNd")
def scatter(site: Site) -> Shape:
    return site.dims(2)


@shape_of("StatelessRandomGetKeyCounter")
def key_and_counter(site: Site) -> list[Shape]:
    return [(1,), (2,)]


@shape_of("Shape ShapeN")
def shape(site: Site) -> list[Shape]:
    shapes = (fact.type.shape for fact in site.operands)
    return [(None if dims is None else len(dims),) for dims in shapes]


@shape_of("VariableShape")
def variable_shape(site: Site) -> Shape:
    held = subtype(site.type(0))
    return (None if held is None or held.shape is None else len(held.shape),)


@shape_of("BroadcastArgs BroadcastGradientArgs")
def vector(site: Site) -> Shape:
    return (None,)


@shape_of("Range")
def range_(site: Site) -> Shape:
    start, limit, step = (site.scalar(i) for i in range(3))
    if start is None or limit is None or not step:
        return (None,)
    return (len(range(start, limit, step)),)


@shape_of("LinSpace")
def lin_space(site: Site) -> Shape:
    return (site.scalar(2),)


@shape_of("ReadVariableOp")
def read(site: Site) -> Shape:
    held = subtype(site.type(0))
    return held.shape if held else None


@shape_of("Assign StackPushV2")
def like_written(site: Site) -> Shape:
    return site.shape(1)


@shape_of("ApplyAdam ApplyGradientDescent ApplyMomentum AssignAdd AssignSub ScatterAdd ScatterSub")
def like_variable(site: Site) -> Shape:
    return site.shape(0)
