// RUN: tf-opt %s -tf-executor-to-functional-conversion -split-input-file -verify-diagnostics | FileCheck %s

!f = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @islands_run_in_the_order_written
// CHECK-NEXT: "tf.AssignVariableOp"(%arg0, %arg1)
// CHECK-NEXT: %0 = "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT: return %0
func.func @islands_run_in_the_order_written(%v: !v, %x: !f) -> !f {
  %out = tf_executor.graph {
    %wrote = tf_executor.island wraps "tf.AssignVariableOp"(%v, %x) : (!v, !f) -> ()
    %y, %read = tf_executor.island(%wrote) wraps "tf.ReadVariableOp"(%v) : (!v) -> !f
    tf_executor.fetch %y : !f
  }
  return %out : !f
}

// Nothing waits for this write, so a session never runs it. Lifted, it would.
// CHECK-LABEL: @a_write_that_never_ran
// CHECK-NEXT: "tf.CheckNumerics"
// CHECK-NEXT: return %arg1
func.func @a_write_that_never_ran(%v: !v, %x: !f) -> !f attributes {tf.entry_function = {}} {
  %out = tf_executor.graph {
    %wrote = tf_executor.island wraps "tf.AssignVariableOp"(%v, %x) : (!v, !f) -> ()
    %y, %c = tf_executor.island wraps "tf.CheckNumerics"(%x) {message = "x"} : (!f) -> !f
    tf_executor.fetch %x : !f
  }
  return %out : !f
}

// -----

func.func @switch(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %out = tf_executor.graph {
    // expected-error@below {{'tf_executor.Switch' op is not supported for lifting}}
    %no, %yes, %c = tf_executor.Switch %x, %p : tensor<f32>
    tf_executor.fetch %yes : tensor<f32>
  }
  return %out : tensor<f32>
}
