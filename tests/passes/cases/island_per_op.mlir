// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-executor-split-into-island-per-op | FileCheck %s
// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-executor-split-into-island-per-op -tf-executor-update-control-dependencies | FileCheck %s --check-prefix=ORDERED

!f = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @swap
// CHECK-NOT: tf_executor.island(
// CHECK: tf_executor.fetch %outputs :

// ORDERED-LABEL: @swap
// ORDERED: %[[WROTE:.*]] = tf_executor.island(%control) wraps "tf.AssignVariableOp"
// ORDERED: tf_executor.fetch %outputs, %[[WROTE]] :
func.func @swap(%v: !v, %x: !f) -> !f {
  %out = tf_executor.graph {
    %y, %c = tf_executor.island {
      %old = "tf.ReadVariableOp"(%v) : (!v) -> !f
      "tf.AssignVariableOp"(%v, %x) : (!v, !f) -> ()
      tf_executor.yield %old : !f
    }
    tf_executor.fetch %y, %c : !f, !tf_executor.control
  }
  return %out : !f
}

// -----

// expected-error@+1 {{expected function to contain only a graph_op}}
func.func @lifted() {
  return
}

// -----

func.func @no_island() {
  // expected-error@+1 {{only a single island_op and a single fetch_op}}
  tf_executor.graph {
    tf_executor.fetch
  }
  return
}
