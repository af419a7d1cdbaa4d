// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-executor-update-control-dependencies | FileCheck %s

// CHECK-LABEL: @branches_run_side_by_side
// CHECK: %[[A:.*]] = tf_executor.island wraps "tf.A"
// CHECK: %[[B:.*]] = tf_executor.island(%[[A]]) wraps "tf.B"
// CHECK: %[[C:.*]] = tf_executor.island(%[[A]]) wraps "tf.C"
// CHECK: tf_executor.island wraps "tf.Neg"
// CHECK: tf_executor.fetch %[[B]], %[[C]] :
func.func @branches_run_side_by_side(%x: tensor<f32>) {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf.A"() : () -> ()
    %b = tf_executor.island wraps "tf.B"() {_parallel_execution_ids = "r0:0"} : () -> ()
    %c = tf_executor.island(%b) wraps "tf.C"() {_parallel_execution_ids = "r0:1"} : () -> ()
    %y:2 = tf_executor.island(%c) wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @pivots_would_be_lost(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    // expected-error@below {{tf_executor.Switch is not an island}}
    %way:3 = tf_executor.Switch %x, %p : tensor<f32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @no_branch() {
  tf_executor.graph {
    // expected-error@below {{Malformed _parallel_execution_ids}}
    %a = tf_executor.island wraps "tf.A"() {_parallel_execution_ids = "r0"} : () -> ()
    tf_executor.fetch
  }
  return
}
