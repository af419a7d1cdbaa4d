"""Properties that several ops share. Rules use them as families."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from saturate.ir.core import Op

DERIVED = Path(__file__).with_name("tensorflow_traits.tsv")
"""Written by `scripts/generate_traits.py`."""


def tf_ops(names: str) -> frozenset[str]:
    """The full names of the TensorFlow ops in a list separated by spaces."""
    return frozenset(f"tf.{name}" for name in names.split())


def _read_derived() -> dict[str, frozenset[str]]:
    members: dict[str, list[str]] = defaultdict(list)
    for name, *traits in map(str.split, DERIVED.read_text(encoding="utf-8").splitlines()):
        for trait in traits:
            members[trait].append(name)
    return defaultdict(frozenset, {trait: frozenset(names) for trait, names in members.items()})


_DERIVED = _read_derived()

PARTITIONED_CALLS = tf_ops("PartitionedCall StatefulPartitionedCall")
CALLS = PARTITIONED_CALLS | {"func.call", "tf.LegacyCall"}
IFS, CASES = tf_ops("If StatelessIf"), tf_ops("Case StatelessCase")
BRANCHES = IFS | CASES
LOOPS = tf_ops("StatelessWhile While")
REGION_BRANCHES = tf_ops("CaseRegion IfRegion")
REGION_FORMS = REGION_BRANCHES | {"tf.WhileRegion"}
"""They hold regions where the others name functions."""

CALLEE_KEYS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(CALLS, ("f",)),
    "func.call": ("callee",),
    **dict.fromkeys(IFS, ("then_branch", "else_branch")),
    **dict.fromkeys(CASES, ("branches",)),
    **dict.fromkeys(LOOPS, ("cond", "body")),
}
"""The attributes in which each call, branch and loop names its functions."""

FUNCTIONAL = CALLS | BRANCHES | LOOPS | REGION_FORMS | {"tf.SymbolicGradient"}
"""TensorFlow may dissolve these into the graph around them."""

REF_VARIABLES = tf_ops("Variable VariableV2")
WRITE_FILES = tf_ops("MergeV2Checkpoints Save SaveSlices SaveV2 WriteFile")
VARIABLES = REF_VARIABLES | {"tf.VarHandleOp"}
CONSTANTS = frozenset({"tf.Const", "arith.constant", "stablehlo.constant"})
GRADIENT_MARKERS = tf_ops("PreventGradient StopGradient")
PRODUCTS = tf_ops("Cumprod Prod")

IN_PLACE = _DERIVED["in_place"]
"""They write to an operand's buffer."""

SYMBOLIC_GRADIENT = _DERIVED["symbolic_gradient"]
"""The few that `tf.gradients` can pass in a function that an imported graph calls."""

UNARY = tf_ops("""
    Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Cast Ceil ComplexAbs Conj Cos
    Cosh Digamma Elu Erf Erfc Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu
    Lgamma Log Log1p LogicalNot Ndtri Neg PopulationCount Real Reciprocal Relu Relu6 Rint Round
    Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh
""")
BINARY = tf_ops("""
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod
    Greater GreaterEqual Igamma Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum
    Minimum Mod Mul MulNoNan NextAfter NotEqual Polygamma Pow RealDiv RightShift SquaredDifference
    Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta
""")
SAME_SHAPE = tf_ops("""
    AddN ApproximateEqual EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad
    SeluGrad SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad TanhGrad
""")
"""Elementwise, with several operands that do not broadcast."""

TRAITS: dict[str, frozenset[str]] = {
    # Each element of the result depends only on the operands' elements at its position.
    "elementwise": UNARY | BINARY | SAME_SHAPE | tf_ops("SelectV2"),
    "unary": UNARY,
    "binary": BINARY,
    "broadcasting": BINARY | tf_ops("SelectV2"),
    # Not Add, which also joins strings.
    "commutative": tf_ops("""
        AddV2 ApproximateEqual BitwiseAnd BitwiseOr BitwiseXor Equal LogicalAnd LogicalOr Maximum
        Minimum Mul NotEqual SquaredDifference
    """),
    "comparison": tf_ops("Equal Greater GreaterEqual Less LessEqual NotEqual"),
    # Takes a tensor and axes, and has `keep_dims`.
    "reduction": tf_ops("All Any EuclideanNorm Max Mean Min Prod Sum"),
    # Runs even if no fetch depends on it.
    "must_execute": _DERIVED["must_execute"],
    # May wait for another op to run.
    "blocking": _DERIVED["blocking"],
    # A result may share an operand's buffer, and so change when that is written.
    "aliases_input": _DERIVED["aliases_input"],
}


def callees(op: Op) -> list[str]:
    """The functions that a call, a branch or a loop runs."""
    keys = CALLEE_KEYS.get(op.name, ())
    return [name for key in keys if key in op.attrs for name in op.attrs[key].symbols]


def traits_of(name: str) -> frozenset[str]:
    return frozenset(trait for trait, members in TRAITS.items() if name in members)
