// RUN: tf-opt %s -tf-executor-graph-pruning | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: tf-opt %s --tf-executor-graph-pruning=ops-to-preserve=tf.Abs,tf.Exp | FileCheck %s --check-prefixes=CHECK,KEPT

!f = tensor<f32>

// CHECK-LABEL: @unfetched
// CHECK-NEXT: tf_executor.graph
// KEPT-NEXT: "tf.Neg"
// KEPT-NEXT: "tf.Exp"
// PLAIN-NOT: "tf.Neg"
// CHECK-NEXT: "tf.Sin"
// CHECK-NEXT: "tf.CheckNumerics"
// CHECK-NEXT: tf_executor.fetch
func.func @unfetched(%x: !f) {
  tf_executor.graph {
    %a:2 = tf_executor.island wraps "tf.Neg"(%x) : (!f) -> !f
    %b:2 = tf_executor.island wraps "tf.Exp"(%a#0) : (!f) -> !f
    %c:2 = tf_executor.island wraps "tf.Cos"(%b#0) : (!f) -> !f
    %d:2 = tf_executor.island wraps "tf.Sin"(%x) : (!f) -> !f
    %e:2 = tf_executor.island wraps "tf.CheckNumerics"(%d#0) {message = "d"} : (!f) -> !f
    tf_executor.fetch
  }
  return
}

// CHECK-LABEL: @a_source_keeps_its_sink
// CHECK: "tf.Neg"
// CHECK-NEXT: NextIteration.Sink
// CHECK-NEXT: tf_executor.Exit
func.func @a_source_keeps_its_sink(%x: !f, %p: tensor<i1>) -> !f {
  %out = tf_executor.graph {
    %next:3 = tf_executor.NextIteration.Source : !f
    %in:2 = tf_executor.Enter %x frame "loop" : !f
    %q:2 = tf_executor.Enter %p frame "loop" constant : tensor<i1>
    %now:3 = tf_executor.Merge %in#0, %next#0 : !f
    %go:3 = tf_executor.Switch %now#0, %q#0 : !f
    %step:2 = tf_executor.island wraps "tf.Neg"(%go#1) : (!f) -> !f
    %unused:2 = tf_executor.island wraps "tf.Cos"(%go#1) : (!f) -> !f
    tf_executor.NextIteration.Sink [%next#1] %step#0 : !f
    %exit:2 = tf_executor.Exit %go#0 : !f
    tf_executor.fetch %exit#0 : !f
  }
  return %out : !f
}

// A graph imported without fetches: any of its nodes may be asked for later.
// CHECK-LABEL: @main
// CHECK: "tf.NoOp"
func.func @main() {
  tf_executor.graph {
    %c = tf_executor.island wraps "tf.NoOp"() : () -> ()
    tf_executor.fetch
  }
  return
}
