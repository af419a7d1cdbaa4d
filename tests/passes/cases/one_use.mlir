// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-guarantee-all-funcs-one-use | FileCheck %s

// CHECK-LABEL: @main
// CHECK-NEXT: "tf.Case"(%arg0) <{branches = [@outer, @outer_1]
// CHECK-NEXT: call @elsewhere()
// CHECK-NEXT: call @elsewhere()
// CHECK: func.func private @outer()
// CHECK-NEXT: call @inner()
// CHECK: func.func private @outer_1()
// CHECK-NEXT: call @inner_2()
// CHECK: func.func private @inner_2()
func.func @main(%i: tensor<i32>) {
  "tf.Case"(%i) {branches = [@outer, @outer], is_stateless = true} : (tensor<i32>) -> ()
  call @elsewhere() : () -> ()
  call @elsewhere() : () -> ()
  return
}
func.func private @outer() {
  call @inner() : () -> ()
  return
}
func.func private @outer_0() {
  return
}
func.func private @inner() {
  return
}
func.func private @elsewhere()

// -----

// expected-error-re@below {{recursive call graph {{.*}}: @again -> @again}}
module {
  func.func @again() {
    call @again() : () -> ()
    return
  }
}
