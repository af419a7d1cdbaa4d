from saturate.analysis.dataflow import ISLAND, MERGE
from saturate.interpreter import first_difference, run
from saturate.ir.reader import parse_module
from saturate.ops.table import BUILTIN
from saturate.transforms.forms import split_islands, wrap_in_graphs
from saturate.transforms.graphs import control_operands, graphs_in

ALIASES = "!i = tensor<i32>\n!v = tensor<!tf_type.resource<tensor<i32>>>\n"


def per_op(text):
    module = parse_module(ALIASES + text)
    wrap_in_graphs(module)
    split_islands(module, BUILTIN)
    return parse_module(str(module))


def edges(module):
    """Each control edge, as the names of the ops at its ends."""

    def name(node):
        return (node.body.ops[0] if node.name == ISLAND else node).name.partition(".")[2]

    (graph,) = graphs_in(module.op)
    return [(name(v.op), name(node)) for node in graph.body.ops for v in control_operands(node)]


def test_only_conflicts_and_the_last_effects_get_edges():
    module = per_op("""func.func @main(%v: !v, %w: !v, %x: !i) -> !i {
      %old = "tf.ReadVariableOp"(%v) : (!v) -> !i
      %less = "tf.Neg"(%old) : (!i) -> !i
      "tf.AssignVariableOp"(%v, %less) : (!v, !i) -> ()
      "tf.AssignAddVariableOp"(%w, %x) : (!v, !i) -> ()
      "tf.AssignSubVariableOp"(%v, %x) : (!v, !i) -> ()
      return %less : !i
    }""")
    assert edges(module) == [
        ("AssignVariableOp", "AssignSubVariableOp"),
        ("AssignAddVariableOp", "fetch"),
        ("AssignSubVariableOp", "fetch"),
    ]


def test_many_effects_before_many_take_few_edges():
    count = 30
    arguments = ", ".join(f"%v{i}: !v" for i in range(count))
    writes = "\n".join(f'"tf.AssignVariableOp"(%v{i}, %x) : (!v, !i) -> ()' for i in range(count))
    module = per_op(f"""func.func @main({arguments}, %x: !i) {{
      tf_executor.graph {{
        %first = tf_executor.island {{ {writes} \n tf_executor.yield }}
        %second = tf_executor.island(%first) {{ {writes} \n tf_executor.yield }}
        tf_executor.fetch %second : !tf_executor.control
      }}
      return
    }}""")
    assert len(edges(module)) == 3 * count


def test_a_loop_does_not_wait_in_every_iteration_for_what_runs_in_the_first():
    text = """func.func @main(%v: !v, %n: !i) -> !i {
      %out = tf_executor.graph {
        %in:2 = tf_executor.Enter %n frame "loop" : !i
        %handle:2 = tf_executor.Enter %v frame "loop" constant : !v
        %first:2 = tf_executor.island {
          %start = "tf.Abs"(%in#0) : (!i) -> !i
          "tf.AssignVariableOp"(%handle#0, %start) : (!v, !i) -> ()
          tf_executor.yield %start : !i
        }
        %back:3 = tf_executor.NextIteration.Source : !i
        %now:3 = tf_executor.Merge %first#0, %back#0 : !i
        %more:2 = tf_executor.island {
          %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
          %positive = "tf.Greater"(%now#0, %zero) : (!i, !i) -> tensor<i1>
          tf_executor.yield %positive : tensor<i1>
        }
        %go:2 = tf_executor.LoopCond %more#0 : tensor<i1>
        %way:3 = tf_executor.Switch %now#0, %go#0 : !i
        %next:2 = tf_executor.island wraps "tf.Sub"(%way#1, %way#1) : (!i, !i) -> !i
        tf_executor.NextIteration.Sink [%back#1] %next#0 : !i
        %exit:2 = tf_executor.Exit %way#0 : !i
        tf_executor.fetch %exit#0 : !i
      }
      return %out : !i
    }"""
    module = per_op(text)
    assert not any(control_operands(op) for op in module.op.walk() if op.name == MERGE)
    outcome = run(module, [0, -7])
    assert outcome.variables == {"%arg0": 7}
    assert first_difference(run(parse_module(ALIASES + text), [0, -7]), outcome) is None


def test_a_path_through_a_loop_condition_stands_for_an_edge():
    module = per_op("""func.func @main(%p: tensor<i1>) -> tensor<i1> {
      %out = tf_executor.graph {
        %q:2 = tf_executor.island wraps "tf.LogicalNot"(%p) : (tensor<i1>) -> tensor<i1>
        %go:2 = tf_executor.LoopCond %q#0 : tensor<i1>
        tf_executor.fetch %go#0, %q#1 : tensor<i1>, !tf_executor.control
      }
      return %out : tensor<i1>
    }""")
    assert edges(module) == []
