"""A tiny experiment for the tests to run."""

import csv

ODD_NAME = "<b>=1+1.mlir"
PROGRAM = """\
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %result = tf_executor.graph {
    %a, %ca = tf_executor.island wraps "tf.Neg"(%x) : (tensor<4xi32>) -> tensor<4xi32>
    %b, %cb = tf_executor.island wraps "tf.Neg"(%a) : (tensor<4xi32>) -> tensor<4xi32>
    %c, %cc = tf_executor.island(%ca) wraps "tf.Abs"(%b) : (tensor<4xi32>) -> tensor<4xi32>
    tf_executor.fetch %c : tensor<4xi32>
  }
  return %result : tensor<4xi32>
}
"""


def write_experiment(folder, plan, programs=("a.mlir",)):
    for name in programs:
        (folder / name).write_text(PROGRAM)
    (folder / "mine.rules").write_text('import islands\nimport "more/negation.rules"\n')
    (folder / "more").mkdir()
    (folder / "more/negation.rules").write_text("rule my_neg_neg:\n  tf.Neg(tf.Neg(x)) => x\n")
    (folder / "plan.toml").write_text(plan)
    return folder / "plan.toml"


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def without_timings(path):
    return [
        {name: cell for name, cell in row.items() if not name.startswith(("seconds", "peak_"))}
        for row in read_csv(path)
    ]
