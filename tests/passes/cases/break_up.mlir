// RUN: tf-opt %s -tf-executor-break-up-islands | FileCheck %s
// RUN: tf-opt %s -tf-executor-break-up-islands -tf-executor-break-up-islands | FileCheck %s

!f = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @only_conflicts_are_ordered
// CHECK: %[[OLD:.*]], %[[READ:.*]] = tf_executor.island wraps "tf.ReadVariableOp"(%arg0)
// CHECK: %[[FIRST:.*]] = tf_executor.island(%[[READ]]) wraps "tf.AssignVariableOp"(%arg0, %arg2)
// CHECK: %[[SECOND:.*]] = tf_executor.island wraps "tf.AssignVariableOp"(%arg1, %arg2)
// CHECK: %[[BOTH:.*]] = tf_executor.island(%[[FIRST]], %[[SECOND]]) wraps "tf.NoOp"
// CHECK: tf_executor.fetch %[[OLD]], %[[BOTH]] :
func.func @only_conflicts_are_ordered(%v: !v, %w: !v, %x: !f) -> !f {
  %out = tf_executor.graph {
    %y, %c = tf_executor.island {
      %old = "tf.ReadVariableOp"(%v) : (!v) -> !f
      "tf.AssignVariableOp"(%v, %x) : (!v, !f) -> ()
      "tf.AssignVariableOp"(%w, %x) : (!v, !f) -> ()
      tf_executor.yield %old : !f
    }
    tf_executor.fetch %y : !f
  }
  return %out : !f
}

// The write uses nothing from the branch, and must still happen only there.
// CHECK-LABEL: @an_op_stays_in_its_branch
// CHECK: %{{.*}}, %[[PIVOT:.*]] = tf_executor.island wraps "tf.Identity"(%trueOutput)
// CHECK: tf_executor.island(%[[PIVOT]]) wraps "tf.AssignVariableOp"
func.func @an_op_stays_in_its_branch(%v: !v, %x: !f, %p: tensor<i1>) -> !f {
  %out = tf_executor.graph {
    %no, %yes, %c = tf_executor.Switch %x, %p : !f
    %y:2 = tf_executor.island {
      "tf.AssignVariableOp"(%v, %x) : (!v, !f) -> ()
      %neg = "tf.Neg"(%yes) : (!f) -> !f
      tf_executor.yield %neg : !f
    }
    %either:3 = tf_executor.Merge %no, %y#0 : !f
    tf_executor.fetch %either#0 : !f
  }
  return %out : !f
}

// The island waited for the read, although its write does not use the value.
// CHECK-LABEL: @a_write_stays_after_a_captured_read
// CHECK: %{{.*}}, %[[READ:.*]] = tf_executor.island wraps "tf.ReadVariableOp"
// CHECK: tf_executor.island(%[[READ]]) wraps "tf.AssignVariableOp"
func.func @a_write_stays_after_a_captured_read(%v: !v, %x: !f) -> !f {
  %out = tf_executor.graph {
    %old:2 = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (!v) -> !f
    %y:2 = tf_executor.island {
      "tf.AssignVariableOp"(%v, %x) : (!v, !f) -> ()
      %neg = "tf.Neg"(%old#0) : (!f) -> !f
      tf_executor.yield %neg : !f
    }
    tf_executor.fetch %y#0 : !f
  }
  return %out : !f
}

// A Merge ignores the deadness of its controls, so the argument cannot be passed to it directly.
// CHECK-LABEL: @a_yielded_argument_stays_dead
// CHECK: %[[COPY:.*]], %{{.*}} = tf_executor.island({{.*}}) wraps "tf.Identity"(%arg1)
// CHECK: tf_executor.Merge %falseOutput, %[[COPY]]
func.func @a_yielded_argument_stays_dead(%x: !f, %z: !f, %p: tensor<i1>) -> !f {
  %out = tf_executor.graph {
    %no, %yes, %c = tf_executor.Switch %x, %p : !f
    %y:2 = tf_executor.island {
      %neg = "tf.Neg"(%yes) : (!f) -> !f
      tf_executor.yield %z : !f
    }
    %either:3 = tf_executor.Merge %no, %y#0 : !f
    tf_executor.fetch %either#0 : !f
  }
  return %out : !f
}
