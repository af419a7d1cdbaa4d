// RUN: tf-opt %s -tf-replicate-to-island | FileCheck %s
// RUN: tf-opt %s -tf-replicate-to-island=legacy-graph-export=false -tf-executor-update-control-dependencies | FileCheck %s --check-prefix=IDS

!f = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @three_replicas
// CHECK: %[[A:.*]], %[[A_DONE:.*]] = tf_executor.island {
// CHECK:   "tf_device.launch"() <{device = "/GPU:0"}>
// CHECK:   "tf.AssignVariableOp"(%arg0, %arg3)
// CHECK: %[[B:.*]], %[[B_DONE:.*]] = tf_executor.island {
// CHECK:   "tf_device.launch"() <{device = "/GPU:1"}>
// CHECK:   "tf.AssignVariableOp"(%arg1, %arg3)
// CHECK: %[[C:.*]], %[[C_DONE:.*]] = tf_executor.island {
// CHECK:   "tf_device.launch"() <{device = "/GPU:2"}>
// CHECK:   "tf.AssignVariableOp"(%arg2, %arg3)
// CHECK: tf_executor.fetch %[[B]], %[[A_DONE]], %[[C_DONE]] :

// IDS-LABEL: @three_replicas
// IDS: %[[WROTE:.*]] = tf_executor.island wraps "tf_device.launch"() <{device = "/GPU:0"}>
// IDS: tf_executor.island(%[[WROTE]]) wraps "tf.ReadVariableOp"(%arg0) {_parallel_execution_ids = "r0:0"}
// IDS: tf_executor.island wraps "tf_device.launch"() <{device = "/GPU:1"}>
// IDS: "tf.ReadVariableOp"(%arg2) {_parallel_execution_ids = "r0:2"}
func.func @three_replicas(%u: !v, %v: !v, %w: !v, %x: !f) -> !f {
  %out = tf_executor.graph {
    %all:4 = tf_executor.island {
      %read:3 = tf_device.replicate([%u, %v, %w] as %own: !v, %x as %shared: !f)
          {n = 3 : i32, devices = {CORE = ["/GPU:0", "/GPU:1", "/GPU:2"]}} {
        "tf_device.launch"() <{device = "CORE"}> ({
          "tf.AssignVariableOp"(%own, %shared) : (!v, !f) -> ()
          tf_device.return
        }) : () -> ()
        %y = "tf.ReadVariableOp"(%own) : (!v) -> !f
        tf_device.return %y : !f
      }
      tf_executor.yield %read#0, %read#1, %read#2 : !f, !f, !f
    }
    tf_executor.fetch %all#1 : !f
  }
  return %out : !f
}
