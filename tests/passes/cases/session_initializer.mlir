// RUN: tf-opt %s -tf-saved-model-remove-vars-in-session-initializer | FileCheck %s

!f = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

module attributes {tf_saved_model.semantics, tf_saved_model.under_construction} {
  "tf_saved_model.session_initializer"() {initializers = [@restore]} : () -> ()

  // CHECK-LABEL: func @restore
  // CHECK-NEXT: %[[ONE:.*]] = "tf.Const"
  // CHECK-NEXT: "tf.Report"(%[[ONE]])
  // CHECK-NEXT: return
  func.func @restore() attributes {tf_saved_model.exported_names = ["restore"]} {
    %one = "tf.Const"() {value = dense<1.0> : !f} : () -> !f
    %less = "tf.Neg"(%one) : (!f) -> !f
    %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !v
    "tf.AssignVariableOp"(%v, %less) : (!v, !f) -> ()
    "tf.Report"(%one) : (!f) -> ()
    return
  }

  // CHECK-LABEL: func private @other
  // CHECK-NEXT: "tf.VarHandleOp"
  func.func private @other() {
    %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !v
    return
  }
}
