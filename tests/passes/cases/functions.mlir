// RUN: tf-opt %s -cse | FileCheck %s --check-prefix=CSE
// RUN: tf-opt %s -symbol-dce | FileCheck %s --check-prefix=DCE
// RUN: tf-opt %s -inline=default-pipeline= | FileCheck %s --check-prefix=INLINE
// RUN: tf-opt %s -inline | FileCheck %s --check-prefix=SMALL
// RUN: tf-opt %s -tf-shape-inference | FileCheck %s --check-prefix=SHAPES
// RUN: tf-opt %s -tf-standard-pipeline | FileCheck %s --check-prefix=STANDARD
// RUN: tf-opt %s -tf-standard-pipeline=enable-inliner | FileCheck %s --check-prefix=SMALL
// RUN: tf-opt %s -pass-pipeline='builtin.module(saturate{rules=default})' | FileCheck %s --check-prefix=SMALL

!any = tensor<*xf32>

func.func @main(%x: tensor<2xf32>) -> !any {
  %a = "tf.Neg"(%x) : (tensor<2xf32>) -> !any
  %b = "tf.Neg"(%x) : (tensor<2xf32>) -> !any
  %y = "tf.PartitionedCall"(%a, %b) {f = @product} : (!any, !any) -> !any
  return %y : !any
}
func.func private @product(%a: !any, %b: !any) -> !any {
  %x = "tf.Neg"(%a) : (!any) -> !any
  %y = "tf.Atan2"(%x, %b) : (!any, !any) -> !any
  return %y : !any
}
func.func private @unused() {
  return
}

// CSE: %0 = "tf.Neg"(%arg0)
// CSE-NEXT: "tf.PartitionedCall"(%0, %0)
// CSE: @unused

// DCE: func.func private @product
// DCE-NOT: @unused

// INLINE-COUNT-3: "tf.Neg"
// INLINE-NEXT: "tf.Atan2"
// INLINE-NOT: @product

// SMALL: @main
// SMALL-NEXT: %0 = "tf.Neg"(%arg0)
// SMALL-NEXT: "tf.Atan2"(%arg0, %0)
// SMALL-NOT: @product

// SHAPES: @main(%arg0: tensor<2xf32>) -> tensor<2xf32>
// SHAPES: @product(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32>

// STANDARD: @main(%arg0: tensor<2xf32>) -> tensor<2xf32>
// STANDARD: "tf.PartitionedCall"(%0, %0)
// STANDARD-NOT: @unused
