// RUN: tf-opt %s -tf-parallel-execute-to-islands | FileCheck %s --check-prefixes=CHECK,LEGACY
// RUN: tf-opt %s -tf-parallel-execute-to-islands=legacy-graph-export=false | FileCheck %s --check-prefixes=CHECK,IDS

!f = tensor<f32>

// The second region uses nothing from the branch, and must still run only there.
// CHECK-LABEL: @regions_stay_in_their_branch
// CHECK: tf_executor.island {
// LEGACY-NEXT: "tf.Neg"(%trueOutput) :
// IDS-NEXT: "tf.Neg"(%trueOutput) {_parallel_execution_ids = "p0:0"}
// CHECK: %{{.*}}, %[[PIVOT:.*]] = tf_executor.island wraps "tf.Identity"(%trueOutput)
// CHECK: %[[SECOND:.*]], %{{.*}} = tf_executor.island(%[[PIVOT]]) {
// LEGACY-NEXT: "tf.Abs"(%arg0) :
// IDS-NEXT: "tf.Abs"(%arg0) {_parallel_execution_ids = "p0:1"}
// CHECK: tf_executor.Merge %falseOutput, %[[SECOND]] :
func.func @regions_stay_in_their_branch(%x: !f, %p: tensor<i1>) -> !f {
  %out = tf_executor.graph {
    %no, %yes, %c = tf_executor.Switch %x, %p : !f
    %both:3 = tf_executor.island {
      %pair:2 = "tf_device.parallel_execute"() ({
        %a = "tf.Neg"(%yes) : (!f) -> !f
        tf_device.return %a : !f
      }, {
        %b = "tf.Abs"(%x) : (!f) -> !f
        tf_device.return %b : !f
      }) : () -> (!f, !f)
      tf_executor.yield %pair#0, %pair#1 : !f, !f
    }
    %either:3 = tf_executor.Merge %no, %both#1 : !f
    tf_executor.fetch %either#0 : !f
  }
  return %out : !f
}

// CHECK-LABEL: @a_write_that_never_ran_is_not_fetched
// CHECK: tf_executor.fetch{{$}}
func.func @a_write_that_never_ran_is_not_fetched() attributes {tf.entry_function = {}} {
  tf_executor.graph {
    %c = tf_executor.island {
      "tf_device.parallel_execute"() ({
        "tf.LaunchMissiles"() : () -> ()
        tf_device.return
      }, {
        tf_device.return
      }) : () -> ()
      tf_executor.yield
    }
    tf_executor.fetch
  }
  return
}
