module @every_form attributes {tf.versions = {producer = 7 : i32}} {
  func.func private @declared(tensor<f32> {tf.name = "x"}) -> (tensor<f32> {tf.name = "y"})
  func.func @"two words"(%arg0: tensor<?x2xf32>) -> tensor<*xf32> attributes {tf.flag} {
    %cast = tensor.cast %arg0 : tensor<?x2xf32> to tensor<*xf32>
    return %cast : tensor<*xf32>
  }
  func.func @calls(%arg0: tensor<f32>) -> i32 {
    %0 = call @declared(%arg0) : (tensor<f32>) -> tensor<f32>
    %f = constant @declared : (tensor<f32>) -> tensor<f32>
    %1 = call_indirect %f(%0) : (tensor<f32>) -> tensor<f32>
    %2 = builtin.unrealized_conversion_cast %1 : tensor<f32> to i32
    return %2 : i32
  }
  func.func @branches(%arg0: i1) -> i32 {
    %c3_i32 = arith.constant 3 : i32
    %true = arith.constant true
    %c0 = arith.constant 0 : index
    %cst = arith.constant dense<[1.500000e+00, 0x7FC00000]> : tensor<2xf32>
    %cst_0 = arith.constant 2.500000e-01 : f64
    cf.cond_br %arg0, ^bb1(%c3_i32 : i32), ^bb2
  ^bb1(%0: i32):  // 2 preds: ^bb0, ^bb2
    return %0 : i32
  ^bb2:  // pred: ^bb0
    cf.br ^bb1(%c3_i32 : i32)
  }
  func.func @conds(%arg0: tensor<f32>, %arg1: tensor<i1>, %arg2: tensor<i32>) -> tensor<*xf32> {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> {device = "/CPU:0"} : () -> tensor<f32>
      %control_0 = tf_executor.island(%control) wraps "tf.NoOp"() : () -> ()
      %falseOutput, %trueOutput, %control_1 = tf_executor.Switch %arg0, %arg1, %control_0 : tensor<f32>
      %outputs_2:2, %control_3 = tf_executor.island {
        %2 = "tf.AddV2"(%trueOutput, %outputs) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        %3 = "tf.Neg"(%2) : (tensor<f32>) -> tensor<f32>
        tf_executor.yield %2, %3 : tensor<f32>, tensor<f32>
      }
      %output, %value_index, %control_4 = tf_executor.Merge %falseOutput, %outputs_2#1 : tensor<f32> {N = 2 : i64}
      %outputs_5:3, %control_6 = tf_executor._SwitchN %output, %arg2 of 3 (%control_3) : tensor<f32>
      %output_7, %value_index_8, %control_9 = tf_executor.Merge %outputs_5#0, %outputs_5#1, %outputs_5#2 : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<*xf32>, tensor<i32>, !tf_executor.control)
      %1 = tf_executor.ControlTrigger %control_1, %control_9
      tf_executor.fetch %output_7, %1 : tensor<*xf32>, !tf_executor.control
    }
    return %0 : tensor<*xf32>
  }
  func.func @loop(%arg0: tensor<i32>) -> tensor<i32> {
    %0 = tf_executor.graph {
      %output, %token, %control = tf_executor.NextIteration.Source : tensor<i32>
      %output_0, %control_1 = tf_executor.Enter %arg0 frame "while/\22f\22" parallel_iterations 4 : tensor<i32>
      %output_2, %control_3 = tf_executor.Enter %arg0 frame "while/\22f\22" constant  : tensor<i32>
      %output_4, %value_index, %control_5 = tf_executor.Merge %output_0, %output : tensor<i32>
      %outputs, %control_6 = tf_executor.island wraps "tf.Less"(%output_4, %output_2) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %output_7, %control_8 = tf_executor.LoopCond %outputs : tensor<i1>
      %falseOutput, %trueOutput, %control_9 = tf_executor.Switch %output_4, %output_7 : tensor<i32>
      tf_executor.NextIteration.Sink[%token] %trueOutput, %control_9 : tensor<i32>
      %output_10, %control_11 = tf_executor.Exit %falseOutput : tensor<i32>
      tf_executor.fetch %output_10 : tensor<i32>
    }
    return %0 : tensor<i32>
  }
  func.func @devices(%arg0: tensor<f32>, %arg1: tensor<f32>) {
    %0:2 = tf_device.replicate([%arg0, %arg1] as %arg2: tensor<f32>, %arg0 as %arg3: tensor<f32>) {n = 2 : i32} {
      %3 = "tf_device.launch"() <{device = "gpu"}> ({
        %4 = "tf.Mul"(%arg2, %arg3) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        tf_device.return %4 : tensor<f32>
      }) : () -> tensor<f32>
      tf_device.return %3 : tensor<f32>
    }
    tf_device.send %0#0 "key" "/job:b" : tensor<f32>
    %1 = tf_device.receive "key" "/job:a" : tensor<f32>
    %2 = tf_device.remote_run "/job:b" @declared(%1) : (tensor<f32>) -> tensor<f32>
    tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf_device.cluster"() ({
        %4 = "tf.Neg"(%2) : (tensor<f32>) -> tensor<f32>
        tf_device.return %4 : tensor<f32>
      }) : () -> tensor<f32>
      tf_executor.fetch
    }
    return
  }
  func.func @attributes(%arg0: tensor<*x!tf_type.resource<tensor<2xf32>>>, %arg1: tensor<2x!tf_type.f32ref>) {
    "tf.Unknown"(%arg0, %arg1) {a = [1, 2.500000e+00, 3 : i8, [unit]], b = array<i32: 1, -2>, c = #tf_type.shape<2x?>, d = #tf_type.func<@declared, {k = "v"}>, e = dense<(1.000000e+00,-2.000000e+00)> : tensor<complex<f32>>, f = dense<["a", "%b"]> : tensor<2x!tf_type.string>, "g h" = @every_form::@loop, i = memref<4xf32>} : (tensor<*x!tf_type.resource<tensor<2xf32>>>, tensor<2x!tf_type.f32ref>) -> ()
    return
  }
}
