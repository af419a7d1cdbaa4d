// RUN: tf-opt %s -pass-pipeline='builtin.module(func.func(canonicalize))' | FileCheck %s

!f = tensor<f32>

// CHECK-LABEL: @a_single_island_is_lifted_and_simplified
// CHECK-NEXT: return %arg0
func.func @a_single_island_is_lifted_and_simplified(%x: !f) -> !f {
  %out = tf_executor.graph {
    %start = tf_executor.ControlTrigger {}
    %y:2 = tf_executor.island(%start) {
      %a = "tf.Neg"(%x) : (!f) -> !f
      %b = "tf.Neg"(%a) : (!f) -> !f
      tf_executor.yield %b : !f
    }
    tf_executor.fetch %y#0 : !f
  }
  return %out : !f
}

// CHECK-LABEL: @islands_are_not_merged
// CHECK: tf_executor.island wraps "tf.Sin"
// CHECK-NEXT: tf_executor.island wraps "tf.Cos"
func.func @islands_are_not_merged(%x: !f) -> !f {
  %out = tf_executor.graph {
    %a:2 = tf_executor.island wraps "tf.Sin"(%x) : (!f) -> !f
    %same:2 = tf_executor.island { tf_executor.yield %a#0 : !f }
    %b:2 = tf_executor.island wraps "tf.Cos"(%same#0) : (!f) -> !f
    tf_executor.fetch %b#0 : !f
  }
  return %out : !f
}

// CHECK-LABEL: @calls_are_not_inlined
// CHECK-NEXT: "tf.PartitionedCall"
// CHECK: func.func private @callee
// CHECK: func.func private @unused
func.func @calls_are_not_inlined(%x: !f) -> !f {
  %y = "tf.PartitionedCall"(%x) {f = @callee} : (!f) -> !f
  return %y : !f
}
func.func private @callee(%x: !f) -> !f {
  %y = "tf.Sin"(%x) : (!f) -> !f
  return %y : !f
}
func.func private @unused() {
  return
}
