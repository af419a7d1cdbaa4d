"""Rule sets that never saturate, and a program to run them on."""

from tests.sketches import function

REGROUP = "rule regroup:\n  tf.AddV2(tf.AddV2(x, y), z) <=> tf.AddV2(x, tf.AddV2(y, z))\n"
COUNT = "rule count:\n  tf.AddV2(x, y) => tf.AddV2(tf.Sub(x, y), tf.AddV2(y, y))\n"


def long_sum(terms=40):
    lines = [f"%a{n} = AddV2(%{'a' if n > 1 else 'x'}{n - 1}, %x{n})" for n in range(1, terms)]
    arguments = " ".join(f"%x{n}" for n in range(terms))
    return function(arguments, ";".join([*lines, f"return %a{terms - 1}"]))


def write(folder, rules=REGROUP):
    """The arguments of `saturate opt` for them."""
    (folder / "sum.mlir").write_text(long_sum())
    (folder / "hostile.rules").write_text(rules)
    return [folder / "sum.mlir", "--rules", folder / "hostile.rules"]
