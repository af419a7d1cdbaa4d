module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @__inference_predict_596(%arg0: tensor<1x16x32xf32> {tf._user_specified_name = "inputs"}, %arg1: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg2: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg3: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg4: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg5: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg6: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg7: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg8: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg9: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg10: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg11: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg12: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg13: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg14: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg15: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg16: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg17: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg18: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg19: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg20: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg21: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg22: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg23: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg24: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg25: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg26: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg27: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg28: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg29: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg30: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg31: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg32: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg33: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg34: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}) -> tensor<*xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "functional/multi_head_attention/query/Cast/ReadVariableOp,functional/multi_head_attention/query/Add/ReadVariableOp,functional/multi_head_attention/key/Cast/ReadVariableOp,functional/multi_head_attention/key/Add/ReadVariableOp,functional/multi_head_attention/value/Cast/ReadVariableOp,functional/multi_head_attention/value/Add/ReadVariableOp,functional/multi_head_attention/attention_output/Cast/ReadVariableOp,functional/multi_head_attention/attention_output/BiasAdd/ReadVariableOp,functional/layer_normalization/mul/ReadVariableOp,functional/layer_normalization/add_1/ReadVariableOp,functional/dense/Cast/ReadVariableOp,functional/dense/BiasAdd/ReadVariableOp,functional/dense_1/Cast/ReadVariableOp,functional/dense_1/BiasAdd/ReadVariableOp,functional/layer_normalization_1/mul/ReadVariableOp,functional/layer_normalization_1/add_1/ReadVariableOp,functional/multi_head_attention_1/query/Cast/ReadVariableOp,functional/multi_head_attention_1/query/Add/ReadVariableOp,functional/multi_head_attention_1/key/Cast/ReadVariableOp,functional/multi_head_attention_1/key/Add/ReadVariableOp,functional/multi_head_attention_1/value/Cast/ReadVariableOp,functional/multi_head_attention_1/value/Add/ReadVariableOp,functional/multi_head_attention_1/attention_output/Cast/ReadVariableOp,functional/multi_head_attention_1/attention_output/BiasAdd/ReadVariableOp,functional/layer_normalization_2/mul/ReadVariableOp,functional/layer_normalization_2/add_1/ReadVariableOp,functional/dense_2/Cast/ReadVariableOp,functional/dense_2/BiasAdd/ReadVariableOp,functional/dense_3/Cast/ReadVariableOp,functional/dense_3/BiasAdd/ReadVariableOp,functional/layer_normalization_3/mul/ReadVariableOp,functional/layer_normalization_3/add_1/ReadVariableOp,functional/dense_4/Cast/ReadVariableOp,functional/dense_4/BiasAdd/ReadVariableOp", inputs = "inputs,functional_multi_head_attention_query_cast_readvariableop_resource,functional_multi_head_attention_query_add_readvariableop_resource,functional_multi_head_attention_key_cast_readvariableop_resource,functional_multi_head_attention_key_add_readvariableop_resource,functional_multi_head_attention_value_cast_readvariableop_resource,functional_multi_head_attention_value_add_readvariableop_resource,functional_multi_head_attention_attention_output_cast_readvariableop_resource,functional_multi_head_attention_attention_output_biasadd_readvariableop_resource,functional_layer_normalization_mul_readvariableop_resource,functional_layer_normalization_add_1_readvariableop_resource,functional_dense_cast_readvariableop_resource,functional_dense_biasadd_readvariableop_resource,functional_dense_1_cast_readvariableop_resource,functional_dense_1_biasadd_readvariableop_resource,functional_layer_normalization_1_mul_readvariableop_resource,functional_layer_normalization_1_add_1_readvariableop_resource,functional_multi_head_attention_1_query_cast_readvariableop_resource,functional_multi_head_attention_1_query_add_readvariableop_resource,functional_multi_head_attention_1_key_cast_readvariableop_resource,functional_multi_head_attention_1_key_add_readvariableop_resource,functional_multi_head_attention_1_value_cast_readvariableop_resource,functional_multi_head_attention_1_value_add_readvariableop_resource,functional_multi_head_attention_1_attention_output_cast_readvariableop_resource,functional_multi_head_attention_1_attention_output_biasadd_readvariableop_resource,functional_layer_normalization_2_mul_readvariableop_resource,functional_layer_normalization_2_add_1_readvariableop_resource,functional_dense_2_cast_readvariableop_resource,functional_dense_2_biasadd_readvariableop_resource,functional_dense_3_cast_readvariableop_resource,functional_dense_3_biasadd_readvariableop_resource,functional_layer_normalization_3_mul_readvariableop_resource,functional_layer_normalization_3_add_1_readvariableop_resource,functional_dense_4_cast_readvariableop_resource,functional_dense_4_biasadd_readvariableop_resource", outputs = "identity_RetVal"}} {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.Const"() <{value = dense<0.707106769> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.Const"() <{value = dense<5.000000e-01> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.Const"() <{value = dense<[16, 32]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 64]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_6, %control_7 = tf_executor.island wraps "tf.Const"() <{value = dense<[16, 64]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_8, %control_9 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 32]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_10, %control_11 = tf_executor.island wraps "tf.Const"() <{value = dense<0.707106769> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_12, %control_13 = tf_executor.island wraps "tf.Const"() <{value = dense<5.000000e-01> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_14, %control_15 = tf_executor.island wraps "tf.Const"() <{value = dense<[16, 32]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_16, %control_17 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 64]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_18, %control_19 = tf_executor.island wraps "tf.Const"() <{value = dense<[16, 64]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_20, %control_21 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 32]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_22, %control_23 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_24, %control_25 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_26, %control_27 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_28, %control_29 = tf_executor.island wraps "tf.Cast"(%outputs_26) <{Truncate = false}> {device = ""} : (tensor<i32>) -> tensor<*xf32>
      %outputs_30, %control_31 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_32, %control_33 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_34, %control_35 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_36, %control_37 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_38, %control_39 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_40, %control_41 = tf_executor.island wraps "tf.Cast"(%outputs_38) <{Truncate = false}> {device = ""} : (tensor<i32>) -> tensor<*xf32>
      %outputs_42, %control_43 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_44, %control_45 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_46, %control_47 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_48, %control_49 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_50, %control_51 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_52, %control_53 = tf_executor.island wraps "tf.Cast"(%outputs_50) <{Truncate = false}> {device = ""} : (tensor<i32>) -> tensor<*xf32>
      %outputs_54, %control_55 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_56, %control_57 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_58, %control_59 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_60, %control_61 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_62, %control_63 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_64, %control_65 = tf_executor.island wraps "tf.Cast"(%outputs_62) <{Truncate = false}> {device = ""} : (tensor<i32>) -> tensor<*xf32>
      %outputs_66, %control_67 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_68, %control_69 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_70, %control_71 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_72, %control_73 = tf_executor.island wraps "tf.Const"() <{value = dense<0.353553385> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_74, %control_75 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 4, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
      %outputs_76, %control_77 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 32]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_78, %control_79 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 32]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_80, %control_81 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_82, %control_83 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
      %outputs_84, %control_85 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_86, %control_87 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
      %outputs_88, %control_89 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_90, %control_91 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_92, %control_93 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_94, %control_95 = tf_executor.island wraps "tf.StridedSlice"(%outputs_74, %outputs_88, %outputs_90, %outputs_92) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
      %outputs_96, %control_97 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_98, %control_99 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
      %outputs_100, %control_101 = tf_executor.island wraps "tf.Const"() <{value = dense<0.353553385> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_102, %control_103 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 4, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
      %outputs_104, %control_105 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 32]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_106, %control_107 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 32]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_108, %control_109 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_110, %control_111 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
      %outputs_112, %control_113 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_114, %control_115 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
      %outputs_116, %control_117 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_118, %control_119 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_120, %control_121 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_122, %control_123 = tf_executor.island wraps "tf.StridedSlice"(%outputs_102, %outputs_116, %outputs_118, %outputs_120) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
      %outputs_124, %control_125 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_126, %control_127 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
      %outputs_128, %control_129 = tf_executor.island wraps "tf.ReadVariableOp"(%arg14) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_130, %control_131 = tf_executor.island wraps "tf.ReadVariableOp"(%arg13) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_132, %control_133 = tf_executor.island wraps "tf.ReadVariableOp"(%arg28) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_134, %control_135 = tf_executor.island wraps "tf.ReadVariableOp"(%arg27) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_136, %control_137 = tf_executor.island wraps "tf.ReadVariableOp"(%arg30) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_138, %control_139 = tf_executor.island wraps "tf.ReadVariableOp"(%arg29) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_140, %control_141 = tf_executor.island wraps "tf.ReadVariableOp"(%arg34) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_142, %control_143 = tf_executor.island wraps "tf.ReadVariableOp"(%arg33) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_144, %control_145 = tf_executor.island wraps "tf.ReadVariableOp"(%arg12) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_146, %control_147 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_148, %control_149 = tf_executor.island wraps "tf.ReadVariableOp"(%arg16) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_150, %control_151 = tf_executor.island wraps "tf.ReadVariableOp"(%arg15) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_152, %control_153 = tf_executor.island wraps "tf.ReadVariableOp"(%arg26) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_154, %control_155 = tf_executor.island wraps "tf.ReadVariableOp"(%arg25) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_156, %control_157 = tf_executor.island wraps "tf.ReadVariableOp"(%arg32) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_158, %control_159 = tf_executor.island wraps "tf.ReadVariableOp"(%arg31) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_160, %control_161 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_162, %control_163 = tf_executor.island wraps "tf.ReadVariableOp"(%arg9) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_164, %control_165 = tf_executor.island wraps "tf.ReadVariableOp"(%arg24) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_166, %control_167 = tf_executor.island wraps "tf.ReadVariableOp"(%arg23) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_168, %control_169 = tf_executor.island wraps "tf.Reshape"(%outputs_166, %outputs_106) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_170, %control_171 = tf_executor.island wraps "tf.ReadVariableOp"(%arg20) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_172, %control_173 = tf_executor.island wraps "tf.ReadVariableOp"(%arg19) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_174, %control_175 = tf_executor.island wraps "tf.Reshape"(%outputs_172, %outputs_108) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_176, %control_177 = tf_executor.island wraps "tf.ReadVariableOp"(%arg18) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_178, %control_179 = tf_executor.island wraps "tf.ReadVariableOp"(%arg17) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_180, %control_181 = tf_executor.island wraps "tf.Reshape"(%outputs_178, %outputs_112) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_182, %control_183 = tf_executor.island wraps "tf.ReadVariableOp"(%arg22) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_184, %control_185 = tf_executor.island wraps "tf.ReadVariableOp"(%arg21) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_186, %control_187 = tf_executor.island wraps "tf.Reshape"(%outputs_184, %outputs_124) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_188, %control_189 = tf_executor.island wraps "tf.ReadVariableOp"(%arg8) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_190, %control_191 = tf_executor.island wraps "tf.ReadVariableOp"(%arg7) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_192, %control_193 = tf_executor.island wraps "tf.Reshape"(%outputs_190, %outputs_78) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_194, %control_195 = tf_executor.island wraps "tf.ReadVariableOp"(%arg4) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_196, %control_197 = tf_executor.island wraps "tf.ReadVariableOp"(%arg3) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_198, %control_199 = tf_executor.island wraps "tf.Reshape"(%outputs_196, %outputs_80) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_200, %control_201 = tf_executor.island wraps "tf.ReadVariableOp"(%arg2) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_202, %control_203 = tf_executor.island wraps "tf.ReadVariableOp"(%arg1) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_204, %control_205 = tf_executor.island wraps "tf.Reshape"(%outputs_202, %outputs_84) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_206, %control_207 = tf_executor.island wraps "tf.ReadVariableOp"(%arg6) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_208, %control_209 = tf_executor.island wraps "tf.ReadVariableOp"(%arg5) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %control_210 = tf_executor.island(%control_203, %control_201, %control_197, %control_195, %control_209, %control_207, %control_191, %control_189, %control_163, %control_161, %control_147, %control_145, %control_131, %control_129, %control_151, %control_149, %control_179, %control_177, %control_173, %control_171, %control_185, %control_183, %control_167, %control_165, %control_155, %control_153, %control_135, %control_133, %control_139, %control_137, %control_159, %control_157, %control_143, %control_141) wraps "tf.NoOp"() {device = ""} : () -> ()
      %outputs_211, %control_212 = tf_executor.island wraps "tf.Reshape"(%outputs_208, %outputs_96) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_213, %control_214 = tf_executor.island wraps "tf.BatchMatMulV2"(%arg0, %outputs_198) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> {device = ""} : (tensor<1x16x32xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_215, %control_216 = tf_executor.island wraps "tf.Reshape"(%outputs_213, %outputs_82) {device = ""} : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_217, %control_218 = tf_executor.island wraps "tf.AddV2"(%outputs_215, %outputs_194) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_219, %control_220 = tf_executor.island wraps "tf.BatchMatMulV2"(%arg0, %outputs_204) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> {device = ""} : (tensor<1x16x32xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_221, %control_222 = tf_executor.island wraps "tf.Reshape"(%outputs_219, %outputs_86) {device = ""} : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_223, %control_224 = tf_executor.island wraps "tf.AddV2"(%outputs_221, %outputs_200) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_225, %control_226 = tf_executor.island wraps "tf.Einsum"(%outputs_223, %outputs_217) <{equation = "BTNH,BSNH->BNTS"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_227, %control_228 = tf_executor.island wraps "tf.Mul"(%outputs_225, %outputs_72) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_229, %control_230 = tf_executor.island wraps "tf.Softmax"(%outputs_227) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_231, %control_232 = tf_executor.island wraps "tf.BatchMatMulV2"(%arg0, %outputs_211) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> {device = ""} : (tensor<1x16x32xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_233, %control_234 = tf_executor.island wraps "tf.Reshape"(%outputs_231, %outputs_98) {device = ""} : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_235, %control_236 = tf_executor.island wraps "tf.AddV2"(%outputs_233, %outputs_206) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_237, %control_238 = tf_executor.island wraps "tf.Einsum"(%outputs_229, %outputs_235) <{equation = "BNTS,BSNH->BTNH"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_239, %control_240 = tf_executor.island wraps "tf.Reshape"(%outputs_237, %outputs_76) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_241, %control_242 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_239, %outputs_192) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_243, %control_244 = tf_executor.island wraps "tf.BiasAdd"(%outputs_241, %outputs_188) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_245, %control_246 = tf_executor.island wraps "tf.AddV2"(%arg0, %outputs_243) {device = ""} : (tensor<1x16x32xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_247, %control_248 = tf_executor.island wraps "tf.Mean"(%outputs_245, %outputs_34) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_249, %control_250 = tf_executor.island wraps "tf.StopGradient"(%outputs_247) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_251, %control_252 = tf_executor.island wraps "tf.Sub"(%outputs_245, %outputs_249) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_253, %control_254 = tf_executor.island wraps "tf.Mean"(%outputs_251, %outputs_32) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_255, %control_256 = tf_executor.island wraps "tf.Square"(%outputs_253) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_257, %control_258 = tf_executor.island wraps "tf.Square"(%outputs_251) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_259, %control_260 = tf_executor.island wraps "tf.Mean"(%outputs_257, %outputs_30) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_261, %control_262 = tf_executor.island wraps "tf.Sub"(%outputs_259, %outputs_255) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_263, %control_264 = tf_executor.island wraps "tf.Maximum"(%outputs_261, %outputs_28) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_265, %control_266 = tf_executor.island wraps "tf.AddV2"(%outputs_263, %outputs_24) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_267, %control_268 = tf_executor.island wraps "tf.Rsqrt"(%outputs_265) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_269, %control_270 = tf_executor.island wraps "tf.Mul"(%outputs_267, %outputs_162) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_271, %control_272 = tf_executor.island wraps "tf.Sub"(%outputs_245, %outputs_247) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_273, %control_274 = tf_executor.island wraps "tf.Mul"(%outputs_271, %outputs_269) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_275, %control_276 = tf_executor.island wraps "tf.AddV2"(%outputs_273, %outputs_160) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_277, %control_278 = tf_executor.island wraps "tf.Reshape"(%outputs_275, %outputs_2) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_279, %control_280 = tf_executor.island wraps "tf.MatMul"(%outputs_277, %outputs_146) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_281, %control_282 = tf_executor.island wraps "tf.Reshape"(%outputs_279, %outputs_4) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_283, %control_284 = tf_executor.island wraps "tf.BiasAdd"(%outputs_281, %outputs_144) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_285, %control_286 = tf_executor.island wraps "tf.Neg"(%outputs_283) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_287, %control_288 = tf_executor.island wraps "tf.Mul"(%outputs_285, %outputs) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_289, %control_290 = tf_executor.island wraps "tf.Erfc"(%outputs_287) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_291, %control_292 = tf_executor.island wraps "tf.Mul"(%outputs_0, %outputs_283) {device = ""} : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_293, %control_294 = tf_executor.island wraps "tf.Mul"(%outputs_291, %outputs_289) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_295, %control_296 = tf_executor.island wraps "tf.Reshape"(%outputs_293, %outputs_6) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_297, %control_298 = tf_executor.island wraps "tf.MatMul"(%outputs_295, %outputs_130) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_299, %control_300 = tf_executor.island wraps "tf.Reshape"(%outputs_297, %outputs_8) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_301, %control_302 = tf_executor.island wraps "tf.BiasAdd"(%outputs_299, %outputs_128) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_303, %control_304 = tf_executor.island wraps "tf.AddV2"(%outputs_275, %outputs_301) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_305, %control_306 = tf_executor.island wraps "tf.Mean"(%outputs_303, %outputs_46) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_307, %control_308 = tf_executor.island wraps "tf.StopGradient"(%outputs_305) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_309, %control_310 = tf_executor.island wraps "tf.Sub"(%outputs_303, %outputs_307) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_311, %control_312 = tf_executor.island wraps "tf.Mean"(%outputs_309, %outputs_44) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_313, %control_314 = tf_executor.island wraps "tf.Square"(%outputs_311) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_315, %control_316 = tf_executor.island wraps "tf.Square"(%outputs_309) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_317, %control_318 = tf_executor.island wraps "tf.Mean"(%outputs_315, %outputs_42) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_319, %control_320 = tf_executor.island wraps "tf.Sub"(%outputs_317, %outputs_313) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_321, %control_322 = tf_executor.island wraps "tf.Maximum"(%outputs_319, %outputs_40) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_323, %control_324 = tf_executor.island wraps "tf.AddV2"(%outputs_321, %outputs_36) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_325, %control_326 = tf_executor.island wraps "tf.Rsqrt"(%outputs_323) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_327, %control_328 = tf_executor.island wraps "tf.Mul"(%outputs_325, %outputs_150) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_329, %control_330 = tf_executor.island wraps "tf.Sub"(%outputs_303, %outputs_305) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_331, %control_332 = tf_executor.island wraps "tf.Mul"(%outputs_329, %outputs_327) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_333, %control_334 = tf_executor.island wraps "tf.AddV2"(%outputs_331, %outputs_148) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_335, %control_336 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_333, %outputs_174) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_337, %control_338 = tf_executor.island wraps "tf.Reshape"(%outputs_335, %outputs_110) {device = ""} : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_339, %control_340 = tf_executor.island wraps "tf.AddV2"(%outputs_337, %outputs_170) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_341, %control_342 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_333, %outputs_180) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_343, %control_344 = tf_executor.island wraps "tf.Reshape"(%outputs_341, %outputs_114) {device = ""} : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_345, %control_346 = tf_executor.island wraps "tf.AddV2"(%outputs_343, %outputs_176) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_347, %control_348 = tf_executor.island wraps "tf.Einsum"(%outputs_345, %outputs_339) <{equation = "BTNH,BSNH->BNTS"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_349, %control_350 = tf_executor.island wraps "tf.Mul"(%outputs_347, %outputs_100) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_351, %control_352 = tf_executor.island wraps "tf.Softmax"(%outputs_349) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_353, %control_354 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_333, %outputs_186) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_355, %control_356 = tf_executor.island wraps "tf.Reshape"(%outputs_353, %outputs_126) {device = ""} : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_357, %control_358 = tf_executor.island wraps "tf.AddV2"(%outputs_355, %outputs_182) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_359, %control_360 = tf_executor.island wraps "tf.Einsum"(%outputs_351, %outputs_357) <{equation = "BNTS,BSNH->BTNH"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_361, %control_362 = tf_executor.island wraps "tf.Reshape"(%outputs_359, %outputs_104) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_363, %control_364 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_361, %outputs_168) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_365, %control_366 = tf_executor.island wraps "tf.BiasAdd"(%outputs_363, %outputs_164) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_367, %control_368 = tf_executor.island wraps "tf.AddV2"(%outputs_333, %outputs_365) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_369, %control_370 = tf_executor.island wraps "tf.Mean"(%outputs_367, %outputs_58) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_371, %control_372 = tf_executor.island wraps "tf.StopGradient"(%outputs_369) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_373, %control_374 = tf_executor.island wraps "tf.Sub"(%outputs_367, %outputs_371) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_375, %control_376 = tf_executor.island wraps "tf.Mean"(%outputs_373, %outputs_56) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_377, %control_378 = tf_executor.island wraps "tf.Square"(%outputs_375) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_379, %control_380 = tf_executor.island wraps "tf.Square"(%outputs_373) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_381, %control_382 = tf_executor.island wraps "tf.Mean"(%outputs_379, %outputs_54) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_383, %control_384 = tf_executor.island wraps "tf.Sub"(%outputs_381, %outputs_377) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_385, %control_386 = tf_executor.island wraps "tf.Maximum"(%outputs_383, %outputs_52) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_387, %control_388 = tf_executor.island wraps "tf.AddV2"(%outputs_385, %outputs_48) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_389, %control_390 = tf_executor.island wraps "tf.Rsqrt"(%outputs_387) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_391, %control_392 = tf_executor.island wraps "tf.Mul"(%outputs_389, %outputs_154) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_393, %control_394 = tf_executor.island wraps "tf.Sub"(%outputs_367, %outputs_369) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_395, %control_396 = tf_executor.island wraps "tf.Mul"(%outputs_393, %outputs_391) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_397, %control_398 = tf_executor.island wraps "tf.AddV2"(%outputs_395, %outputs_152) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_399, %control_400 = tf_executor.island wraps "tf.Reshape"(%outputs_397, %outputs_14) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_401, %control_402 = tf_executor.island wraps "tf.MatMul"(%outputs_399, %outputs_134) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_403, %control_404 = tf_executor.island wraps "tf.Reshape"(%outputs_401, %outputs_16) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_405, %control_406 = tf_executor.island wraps "tf.BiasAdd"(%outputs_403, %outputs_132) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_407, %control_408 = tf_executor.island wraps "tf.Neg"(%outputs_405) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_409, %control_410 = tf_executor.island wraps "tf.Mul"(%outputs_407, %outputs_10) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_411, %control_412 = tf_executor.island wraps "tf.Erfc"(%outputs_409) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_413, %control_414 = tf_executor.island wraps "tf.Mul"(%outputs_12, %outputs_405) {device = ""} : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_415, %control_416 = tf_executor.island wraps "tf.Mul"(%outputs_413, %outputs_411) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_417, %control_418 = tf_executor.island wraps "tf.Reshape"(%outputs_415, %outputs_18) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_419, %control_420 = tf_executor.island wraps "tf.MatMul"(%outputs_417, %outputs_138) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_421, %control_422 = tf_executor.island wraps "tf.Reshape"(%outputs_419, %outputs_20) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_423, %control_424 = tf_executor.island wraps "tf.BiasAdd"(%outputs_421, %outputs_136) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_425, %control_426 = tf_executor.island wraps "tf.AddV2"(%outputs_397, %outputs_423) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_427, %control_428 = tf_executor.island wraps "tf.Mean"(%outputs_425, %outputs_70) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_429, %control_430 = tf_executor.island wraps "tf.StopGradient"(%outputs_427) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_431, %control_432 = tf_executor.island wraps "tf.Sub"(%outputs_425, %outputs_429) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_433, %control_434 = tf_executor.island wraps "tf.Mean"(%outputs_431, %outputs_68) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_435, %control_436 = tf_executor.island wraps "tf.Square"(%outputs_433) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_437, %control_438 = tf_executor.island wraps "tf.Square"(%outputs_431) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_439, %control_440 = tf_executor.island wraps "tf.Mean"(%outputs_437, %outputs_66) <{keep_dims = true}> {device = ""} : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_441, %control_442 = tf_executor.island wraps "tf.Sub"(%outputs_439, %outputs_435) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_443, %control_444 = tf_executor.island wraps "tf.Maximum"(%outputs_441, %outputs_64) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_445, %control_446 = tf_executor.island wraps "tf.AddV2"(%outputs_443, %outputs_60) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_447, %control_448 = tf_executor.island wraps "tf.Rsqrt"(%outputs_445) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_449, %control_450 = tf_executor.island wraps "tf.Mul"(%outputs_447, %outputs_158) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_451, %control_452 = tf_executor.island wraps "tf.Sub"(%outputs_425, %outputs_427) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_453, %control_454 = tf_executor.island wraps "tf.Mul"(%outputs_451, %outputs_449) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_455, %control_456 = tf_executor.island wraps "tf.AddV2"(%outputs_453, %outputs_156) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_457, %control_458 = tf_executor.island wraps "tf.Mean"(%outputs_455, %outputs_22) <{keep_dims = false}> {device = ""} : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
      %outputs_459, %control_460 = tf_executor.island wraps "tf.MatMul"(%outputs_457, %outputs_142) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_461, %control_462 = tf_executor.island wraps "tf.BiasAdd"(%outputs_459, %outputs_140) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_463, %control_464 = tf_executor.island(%control_210) wraps "tf.Identity"(%outputs_461) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      tf_executor.fetch %outputs_463, %control_203, %control_201, %control_197, %control_195, %control_209, %control_207, %control_191, %control_189, %control_163, %control_161, %control_147, %control_145, %control_131, %control_129, %control_151, %control_149, %control_179, %control_177, %control_173, %control_171, %control_185, %control_183, %control_167, %control_165, %control_155, %control_153, %control_135, %control_133, %control_139, %control_137, %control_159, %control_157, %control_143, %control_141 : tensor<*xf32>, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control
    }
    return %0 : tensor<*xf32>
  }
}
