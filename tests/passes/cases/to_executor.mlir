// RUN: tf-opt %s -tf-functional-to-executor-conversion | FileCheck %s
// RUN: tf-opt %s -tf-functional-to-executor-conversion -tf-functional-to-executor-conversion | FileCheck %s

// CHECK-LABEL: @with_a_result
// CHECK-NEXT: %0 = tf_executor.graph {
// CHECK-NEXT:   %outputs, %control = tf_executor.island {
// CHECK-NEXT:     %1 = "tf.Neg"(%arg0)
// CHECK-NEXT:     tf_executor.yield %1
// CHECK-NEXT:   }
// CHECK-NEXT:   tf_executor.fetch %outputs :
func.func @with_a_result(%x: tensor<f32>) -> tensor<f32> {
  %y = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @only_for_its_effect
// CHECK: tf_executor.fetch %control :
func.func @only_for_its_effect(%text: tensor<!tf_type.string>) {
  "tf.PrintV2"(%text) : (tensor<!tf_type.string>) -> ()
  return
}

// CHECK-LABEL: @two_blocks
// CHECK-NOT: tf_executor
func.func @two_blocks() {
  cf.br ^exit
^exit:
  return
}

func.func private @declared()
