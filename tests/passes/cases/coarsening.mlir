// RUN: tf-opt %s -tf-executor-island-coarsening | FileCheck %s

!f = tensor<f32>

// CHECK-LABEL: @equally_live_islands_merge
// CHECK-NEXT: tf_executor.graph
// CHECK-NEXT: tf_executor.island {
// CHECK-NOT: tf_executor.island
// CHECK: tf_executor.fetch
func.func @equally_live_islands_merge(%x: !f) -> (!f, !f) {
  %out:2 = tf_executor.graph {
    %a:2 = tf_executor.island wraps "tf.Neg"(%x) : (!f) -> !f
    %b:2 = tf_executor.island wraps "tf.Neg"(%a#0) : (!f) -> !f
    %c:2 = tf_executor.island wraps "tf.Cos"(%x) : (!f) -> !f
    tf_executor.fetch %b#0, %c#0 : !f, !f
  }
  return %out#0, %out#1 : !f, !f
}

// TensorFlow moves the check into the branch, where it runs only if %p holds.
// CHECK-LABEL: @a_check_stays_outside_the_branch
// CHECK: tf_executor.island wraps "tf.CheckNumerics"
// CHECK: tf_executor.island wraps "tf.AddV2"
func.func @a_check_stays_outside_the_branch(%x: !f, %p: tensor<i1>) -> !f {
  %out = tf_executor.graph {
    %checked:2 = tf_executor.island wraps "tf.CheckNumerics"(%x) {message = "x"} : (!f) -> !f
    %no, %yes, %c = tf_executor.Switch %x, %p : !f
    %sum:2 = tf_executor.island wraps "tf.AddV2"(%yes, %checked#0) : (!f, !f) -> !f
    %either:3 = tf_executor.Merge %no, %sum#0 : !f
    tf_executor.fetch %either#0 : !f
  }
  return %out : !f
}

// CHECK-LABEL: @lifted_functions_are_left_alone
// CHECK-NEXT: "tf.Neg"
// CHECK-NEXT: return
func.func private @lifted_functions_are_left_alone(%x: !f) -> !f {
  %unused = "tf.Neg"(%x) : (!f) -> !f
  return %x : !f
}
