// Programs on which rules about islands, calls and branches are tried. Branches give different
// results, and each predicate occurs with every value, so that taking a wrong branch shows.

func.func @calls(%x: tensor<i32>, %y: tensor<i32>) -> tensor<i32> {
  %0 = "tf.PartitionedCall"(%x, %y) {f = @minus, config = "", config_proto = "", executor_type = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %1 = "tf.StatefulPartitionedCall"(%0, %x) {f = @times, config = "", config_proto = "", executor_type = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %2 = "tf.LegacyCall"(%1, %y) {f = @minus} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %3 = func.call @minus(%x, %2) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %3 : tensor<i32>
}
func.func @ifs(%p: tensor<i1>, %x: tensor<i32>, %y: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) {
  %yes = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %no = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  %zeros = "tf.Const"() {value = dense<0> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.If"(%yes, %x, %y) {then_branch = @minus, else_branch = @times, is_stateless = false} : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %1 = "tf.If"(%no, %x, %y) {then_branch = @minus, else_branch = @times, is_stateless = false} : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %2 = "tf.If"(%p, %x, %y) {then_branch = @minus, else_branch = @times, is_stateless = false} : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %3 = "tf.If"(%zeros, %x, %y) {then_branch = @minus, else_branch = @times, is_stateless = false} : (tensor<2xi32>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %4 = "tf.StatelessIf"(%yes, %x, %y) {then_branch = @minus, else_branch = @times} : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %5 = "tf.StatelessIf"(%no, %x, %y) {then_branch = @minus, else_branch = @times} : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0, %1, %2, %3, %4, %5 : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>
}
func.func @cases(%i: tensor<i32>, %x: tensor<i32>, %y: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) {
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %second = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %none = "tf.Const"() {value = dense<-2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Case"(%first, %x, %y) {branches = [@minus, @times], is_stateless = false} : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %1 = "tf.Case"(%second, %x, %y) {branches = [@minus, @times], is_stateless = false} : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %2 = "tf.Case"(%none, %x, %y) {branches = [@minus, @times], is_stateless = false} : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %3 = "tf.Case"(%i, %x, %y) {branches = [@minus, @times], is_stateless = false} : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0, %1, %2, %3 : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>
}
func.func private @minus(%x: tensor<i32>, %y: tensor<i32>) -> tensor<i32> {
  %0 = "tf.Sub"(%x, %y) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}
func.func private @times(%x: tensor<i32>, %y: tensor<i32>) -> tensor<i32> {
  %0 = "tf.Mul"(%x, %y) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// -----
func.func @regions(%x: tensor<i32>, %y: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) {
  %yes = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %no = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %second = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.IfRegion"(%yes) ({ "tf.Yield"(%x) : (tensor<i32>) -> () }, { "tf.Yield"(%y) : (tensor<i32>) -> () }) {is_stateless = false} : (tensor<i1>) -> tensor<i32>
  %1 = "tf.IfRegion"(%no) ({ "tf.Yield"(%x) : (tensor<i32>) -> () }, { "tf.Yield"(%y) : (tensor<i32>) -> () }) {is_stateless = false} : (tensor<i1>) -> tensor<i32>
  %2 = "tf.CaseRegion"(%first) ({ "tf.Yield"(%x) : (tensor<i32>) -> () }, { "tf.Yield"(%y) : (tensor<i32>) -> () }) {is_stateless = false} : (tensor<i32>) -> tensor<i32>
  %3 = "tf.CaseRegion"(%second) ({ "tf.Yield"(%x) : (tensor<i32>) -> () }, { "tf.Yield"(%y) : (tensor<i32>) -> () }) {is_stateless = false} : (tensor<i32>) -> tensor<i32>
  return %0, %1, %2, %3 : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>
}

// -----
func.func @switches(%p: tensor<i1>, %x: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>) {
  %results:3 = tf_executor.graph {
    %yes, %c0 = tf_executor.island wraps "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    %no, %c1 = tf_executor.island wraps "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
    %f0, %t0, %c2 = tf_executor.Switch %x, %yes : tensor<i32>
    %n0, %c3 = tf_executor.island wraps "tf.Neg"(%t0) : (tensor<i32>) -> tensor<i32>
    %m0, %i0, %c4 = tf_executor.Merge %f0, %n0 : tensor<i32>
    %f1, %t1, %c5 = tf_executor.Switch %x, %no : tensor<i32>
    %n1, %c6 = tf_executor.island wraps "tf.Neg"(%t1) : (tensor<i32>) -> tensor<i32>
    %m1, %i1, %c7 = tf_executor.Merge %f1, %n1 : tensor<i32>
    %f2, %t2, %c8 = tf_executor.Switch %x, %p : tensor<i32>
    %pivot, %c9 = tf_executor.island wraps "tf.Identity"(%t2) : (tensor<i32>) -> tensor<i32>
    %n2, %c10 = tf_executor.island(%c9) wraps "tf.Neg"(%x) : (tensor<i32>) -> tensor<i32>
    %m2, %i2, %c11 = tf_executor.Merge %f2, %n2 : tensor<i32>
    tf_executor.fetch %m0, %m1, %m2 : tensor<i32>, tensor<i32>, tensor<i32>
  }
  return %results#0, %results#1, %results#2 : tensor<i32>, tensor<i32>, tensor<i32>
}
func.func @switch_n(%x: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %results:2 = tf_executor.graph {
    %first, %c0 = tf_executor.island wraps "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %none, %c1 = tf_executor.island wraps "tf.Const"() {value = dense<-2> : tensor<i32>} : () -> tensor<i32>
    %a:3 = tf_executor._SwitchN %x, %first of 2 : tensor<i32>
    %n0, %c2 = tf_executor.island wraps "tf.Neg"(%a#1) : (tensor<i32>) -> tensor<i32>
    %m0, %i0, %c3 = tf_executor.Merge %a#0, %n0 : tensor<i32>
    %b:3 = tf_executor._SwitchN %x, %none of 2 : tensor<i32>
    %n1, %c4 = tf_executor.island wraps "tf.Neg"(%b#1) : (tensor<i32>) -> tensor<i32>
    %m1, %i1, %c5 = tf_executor.Merge %b#0, %n1 : tensor<i32>
    tf_executor.fetch %m0, %m1 : tensor<i32>, tensor<i32>
  }
  return %results#0, %results#1 : tensor<i32>, tensor<i32>
}

// -----
func.func @read_write_read(%v: tensor<!tf_type.resource<tensor<i32>>>, %x: tensor<i32>) -> tensor<i32> {
  %result = tf_executor.graph {
    %old, %c0 = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<i32>>>) -> tensor<i32>
    %c1 = tf_executor.island(%c0) wraps "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<i32>>>, tensor<i32>) -> ()
    %new, %c2 = tf_executor.island(%c1) wraps "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<i32>>>) -> tensor<i32>
    %both, %c3 = tf_executor.island wraps "tf.Mul"(%old, %new) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tf_executor.fetch %both : tensor<i32>
  }
  return %result : tensor<i32>
}
