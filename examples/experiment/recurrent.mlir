module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @__inference_predict_925(%arg0: tensor<1x24x8xf32> {tf._user_specified_name = "inputs"}, %arg1: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg2: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg3: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg4: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg5: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg6: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg7: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg8: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg9: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg10: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg11: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}) -> tensor<*xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "functional_1/conv1d/convolution/ExpandDims_1/ReadVariableOp,functional_1/conv1d/Reshape/ReadVariableOp,functional_1/batch_normalization/Cast/ReadVariableOp,functional_1/batch_normalization/Cast_1/ReadVariableOp,functional_1/batch_normalization/Cast_2/ReadVariableOp,functional_1/batch_normalization/Cast_3/ReadVariableOp,functional_1/gru/gru_cell/split/ReadVariableOp,functional_1/gru/gru_cell/Cast/ReadVariableOp,functional_1/gru/gru_cell/Cast_1/ReadVariableOp,functional_1/gru/while,functional_1/dense_5/Cast/ReadVariableOp,functional_1/dense_5/BiasAdd/ReadVariableOp", inputs = "inputs,functional_1_conv1d_convolution_expanddims_1_readvariableop_resource,functional_1_conv1d_reshape_readvariableop_resource,functional_1_batch_normalization_cast_readvariableop_resource,functional_1_batch_normalization_cast_1_readvariableop_resource,functional_1_batch_normalization_cast_2_readvariableop_resource,functional_1_batch_normalization_cast_3_readvariableop_resource,functional_1_gru_gru_cell_split_readvariableop_resource,functional_1_gru_gru_cell_cast_readvariableop_resource,functional_1_gru_gru_cell_cast_1_readvariableop_resource,functional_1_dense_5_cast_readvariableop_resource,functional_1_dense_5_biasadd_readvariableop_resource", outputs = "identity_RetVal"}} {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 1, 16]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.Const"() <{value = dense<-3> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_6, %control_7 = tf_executor.island wraps "tf.Const"() <{value = dense<22> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_8, %control_9 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_10, %control_11 = tf_executor.island wraps "tf.Const"() <{value = dense<22> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_12, %control_13 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 22, 16]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_14, %control_15 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_16, %control_17 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_18, %control_19 = tf_executor.island wraps "tf.Const"() <{value = dense<22> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_20, %control_21 = tf_executor.island wraps "tf.TensorListReserve"(%outputs_16, %outputs_18) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
      %outputs_22, %control_23 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_24, %control_25 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_26, %control_27 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_28, %control_29 = tf_executor.island wraps "tf.TensorListReserve"(%outputs_24, %outputs_26) {device = ""} : (tensor<2xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
      %outputs_30, %control_31 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_32, %control_33 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_34, %control_35 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_36, %control_37 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 16]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_38, %control_39 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_40, %control_41 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 16]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_42, %control_43 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 32]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_44, %control_45 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_46, %control_47 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 32]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_48, %control_49 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_50, %control_51 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_52, %control_53 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_54, %control_55 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_56, %control_57 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_58, %control_59 = tf_executor.island wraps "tf.Range"(%outputs_56, %outputs_8, %outputs_54) {device = ""} : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
      %outputs_60, %control_61 = tf_executor.island wraps "tf.Max"(%outputs_6, %outputs_58) <{keep_dims = false}> {device = ""} : (tensor<i32>, tensor<*xi32>) -> tensor<*xi32>
      %outputs_62, %control_63 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_64, %control_65 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 1, 0]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_66, %control_67 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_68, %control_69 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_70, %control_71 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_72, %control_73 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_74, %control_75 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_76, %control_77 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_78, %control_79 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
      %outputs_80, %control_81 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_82, %control_83 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 0, 2]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_84, %control_85 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 0, 2]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
      %outputs_86, %control_87 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_88, %control_89 = tf_executor.island wraps "tf.Const"() <{value = dense<0.000000e+00> : tensor<1x16xf32>}> {device = ""} : () -> tensor<1x16xf32>
      %outputs_90, %control_91 = tf_executor.island wraps "tf.ReadVariableOp"(%arg4) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_92, %control_93 = tf_executor.island wraps "tf.AddV2"(%outputs_90, %outputs) {device = ""} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_94, %control_95 = tf_executor.island wraps "tf.Rsqrt"(%outputs_92) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_96, %control_97 = tf_executor.island wraps "tf.ReadVariableOp"(%arg5) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_98, %control_99 = tf_executor.island wraps "tf.Mul"(%outputs_94, %outputs_96) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_100, %control_101 = tf_executor.island wraps "tf.ReadVariableOp"(%arg6) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_102, %control_103 = tf_executor.island wraps "tf.ReadVariableOp"(%arg3) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_104, %control_105 = tf_executor.island wraps "tf.Mul"(%outputs_102, %outputs_98) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_106, %control_107 = tf_executor.island wraps "tf.Sub"(%outputs_100, %outputs_104) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_108, %control_109 = tf_executor.island wraps "tf.ReadVariableOp"(%arg1) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_110, %control_111 = tf_executor.island wraps "tf.ExpandDims"(%outputs_108, %outputs_4) {device = ""} : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
      %outputs_112, %control_113 = tf_executor.island wraps "tf.ReadVariableOp"(%arg2) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_114, %control_115 = tf_executor.island wraps "tf.Reshape"(%outputs_112, %outputs_0) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_116, %control_117 = tf_executor.island wraps "tf.Squeeze"(%outputs_114) <{squeeze_dims = [0, 1]}> {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_118, %control_119 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_120, %control_121 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_122, %control_123 = tf_executor.island wraps "tf.ReadVariableOp"(%arg9) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_124, %control_125 = tf_executor.island wraps "tf.MatMul"(%outputs_88, %outputs_122) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<1x16xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_126, %control_127 = tf_executor.island wraps "tf.ReadVariableOp"(%arg8) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_128, %control_129 = tf_executor.island wraps "tf.ReadVariableOp"(%arg7) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_130:2, %control_131 = tf_executor.island wraps "tf.Split"(%outputs_30, %outputs_128) {device = ""} : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
      %outputs_132, %control_133 = tf_executor.island wraps "tf.Squeeze"(%outputs_130#0) <{squeeze_dims = [0]}> {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_134, %control_135 = tf_executor.island wraps "tf.Squeeze"(%outputs_130#1) <{squeeze_dims = [0]}> {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_136, %control_137 = tf_executor.island wraps "tf.AddV2"(%outputs_124, %outputs_134) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_138, %control_139 = tf_executor.island wraps "tf.StridedSlice"(%outputs_136, %outputs_34, %outputs_36, %outputs_38) <{begin_mask = 3 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_140, %control_141 = tf_executor.island wraps "tf.StridedSlice"(%outputs_136, %outputs_40, %outputs_42, %outputs_44) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_142, %control_143 = tf_executor.island wraps "tf.StridedSlice"(%outputs_136, %outputs_46, %outputs_48, %outputs_50) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 3 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_144, %control_145 = tf_executor.island wraps "tf.ExpandDims"(%arg0, %outputs_2) {device = ""} : (tensor<1x24x8xf32>, tensor<i32>) -> tensor<*xf32>
      %outputs_146, %control_147 = tf_executor.island wraps "tf.Conv2D"(%outputs_144, %outputs_110) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "VALID", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_148, %control_149 = tf_executor.island wraps "tf.Squeeze"(%outputs_146) <{squeeze_dims = [-3]}> {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_150, %control_151 = tf_executor.island wraps "tf.BiasAdd"(%outputs_148, %outputs_116) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_152, %control_153 = tf_executor.island wraps "tf.Relu"(%outputs_150) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_154, %control_155 = tf_executor.island wraps "tf.Mul"(%outputs_152, %outputs_98) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_156, %control_157 = tf_executor.island wraps "tf.AddV2"(%outputs_154, %outputs_106) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_158, %control_159 = tf_executor.island wraps "tf.StridedSlice"(%outputs_156, %outputs_62, %outputs_64, %outputs_66) <{begin_mask = 5 : i64, ellipsis_mask = 0 : i64, end_mask = 5 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 2 : i64}> {device = ""} : (tensor<*xf32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_160, %control_161 = tf_executor.island wraps "tf.Transpose"(%outputs_156, %outputs_82) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_162, %control_163 = tf_executor.island wraps "tf.TensorListFromTensor"(%outputs_160, %outputs_14) {device = ""} : (tensor<*xf32>, tensor<2xi32>) -> tensor<*x!tf_type.variant>
      %outputs_164:9, %control_165 = tf_executor.island wraps "tf.While"(%outputs_86, %outputs_60, %outputs_80, %outputs_28, %outputs_88, %outputs_162, %arg7, %arg8, %arg9) <{body = @functional_1_gru_while_body_8210, cond = @functional_1_gru_while_cond_8200, is_stateless = false, parallel_iterations = 32 : i64, shape_invariant}> {_lower_using_switch_merge = true, _num_original_outputs = 9 : i64, _read_only_resource_inputs = [6, 7, 8], device = ""} : (tensor<i32>, tensor<*xi32>, tensor<i32>, tensor<!tf_type.variant<tensor<*xf32>>>, tensor<1x16xf32>, tensor<*x!tf_type.variant>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<!tf_type.variant>, tensor<1x16xf32>, tensor<!tf_type.variant>, tensor<!tf_type.resource>, tensor<!tf_type.resource>, tensor<!tf_type.resource>)
      %control_166 = tf_executor.island(%control_109, %control_113, %control_103, %control_91, %control_97, %control_101, %control_129, %control_127, %control_123, %control_165, %control_121, %control_119) wraps "tf.NoOp"() {device = ""} : () -> ()
      %outputs_167, %control_168 = tf_executor.island wraps "tf.TensorListStack"(%outputs_164#3, %outputs_22) <{num_elements = 1 : i64}> {device = ""} : (tensor<!tf_type.variant>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_169, %control_170 = tf_executor.island wraps "tf.StridedSlice"(%outputs_167, %outputs_74, %outputs_76, %outputs_78) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<*xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_171, %control_172 = tf_executor.island wraps "tf.MatMul"(%outputs_169, %outputs_120) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_173, %control_174 = tf_executor.island wraps "tf.BiasAdd"(%outputs_171, %outputs_118) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_175, %control_176 = tf_executor.island(%control_166) wraps "tf.Identity"(%outputs_173) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_177, %control_178 = tf_executor.island wraps "tf.Transpose"(%outputs_167, %outputs_84) {device = ""} : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_179, %control_180 = tf_executor.island wraps "tf.StridedSlice"(%outputs_160, %outputs_68, %outputs_70, %outputs_72) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<*xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_181, %control_182 = tf_executor.island wraps "tf.MatMul"(%outputs_179, %outputs_126) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_183, %control_184 = tf_executor.island wraps "tf.BiasAdd"(%outputs_181, %outputs_132) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_185:3, %control_186 = tf_executor.island wraps "tf.Split"(%outputs_32, %outputs_183) {device = ""} : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
      %outputs_187, %control_188 = tf_executor.island wraps "tf.AddV2"(%outputs_185#0, %outputs_138) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_189, %control_190 = tf_executor.island wraps "tf.Sigmoid"(%outputs_187) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_191, %control_192 = tf_executor.island wraps "tf.Mul"(%outputs_189, %outputs_88) {device = ""} : (tensor<*xf32>, tensor<1x16xf32>) -> tensor<*xf32>
      %outputs_193, %control_194 = tf_executor.island wraps "tf.Sub"(%outputs_52, %outputs_189) {device = ""} : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_195, %control_196 = tf_executor.island wraps "tf.AddV2"(%outputs_185#1, %outputs_140) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_197, %control_198 = tf_executor.island wraps "tf.Sigmoid"(%outputs_195) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_199, %control_200 = tf_executor.island wraps "tf.Mul"(%outputs_197, %outputs_142) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_201, %control_202 = tf_executor.island wraps "tf.AddV2"(%outputs_185#2, %outputs_199) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_203, %control_204 = tf_executor.island wraps "tf.Tanh"(%outputs_201) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_205, %control_206 = tf_executor.island wraps "tf.Mul"(%outputs_193, %outputs_203) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_207, %control_208 = tf_executor.island wraps "tf.AddV2"(%outputs_191, %outputs_205) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      tf_executor.fetch %outputs_175, %control_109, %control_113, %control_103, %control_91, %control_97, %control_101, %control_129, %control_127, %control_123, %control_165, %control_121, %control_119 : tensor<*xf32>, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control
    }
    return %0 : tensor<*xf32>
  }
  func.func private @functional_1_gru_while_body_8210(%arg0: tensor<i32> {tf._user_specified_name = "functional_1/gru/while/loop_counter"}, %arg1: tensor<i32> {tf._user_specified_name = "functional_1/gru/Max"}, %arg2: tensor<i32>, %arg3: tensor<!tf_type.variant>, %arg4: tensor<1x16xf32>, %arg5: tensor<!tf_type.variant> {tf._user_specified_name = "functional_1/gru/TensorArrayUnstack/TensorListFromTensor"}, %arg6: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg7: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg8: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}) -> (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>, tensor<*xf32>, tensor<!tf_type.variant>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>) attributes {tf._construction_context = "kEagerRuntime", tf.signature.is_stateful} {
    %0:9 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_6, %control_7 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_8, %control_9 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_10, %control_11 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_12, %control_13 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 16]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_14, %control_15 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_16, %control_17 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 16]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_18, %control_19 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 32]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_20, %control_21 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_22, %control_23 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 32]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_24, %control_25 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_26, %control_27 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
      %outputs_28, %control_29 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> {device = ""} : () -> tensor<f32>
      %outputs_30, %control_31 = tf_executor.island wraps "tf.AddV2"(%arg0, %outputs_4) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<*xi32>
      %outputs_32, %control_33 = tf_executor.island wraps "tf.ReadVariableOp"(%arg8) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_34, %control_35 = tf_executor.island wraps "tf.ReadVariableOp"(%arg7) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_36, %control_37 = tf_executor.island wraps "tf.ReadVariableOp"(%arg6) {device = ""} : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %control_38 = tf_executor.island(%control_37, %control_35, %control_33) wraps "tf.NoOp"() {device = ""} : () -> ()
      %outputs_39, %control_40 = tf_executor.island(%control_38) wraps "tf.Identity"(%outputs_30) {device = ""} : (tensor<*xi32>) -> tensor<*xi32>
      %outputs_41, %control_42 = tf_executor.island(%control_38) wraps "tf.Identity"(%arg1) {device = ""} : (tensor<i32>) -> tensor<*xi32>
      %outputs_43:2, %control_44 = tf_executor.island wraps "tf.Split"(%outputs_6, %outputs_36) {device = ""} : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
      %outputs_45, %control_46 = tf_executor.island wraps "tf.Squeeze"(%outputs_43#0) <{squeeze_dims = [0]}> {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_47, %control_48 = tf_executor.island wraps "tf.Squeeze"(%outputs_43#1) <{squeeze_dims = [0]}> {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_49, %control_50 = tf_executor.island wraps "tf.AddV2"(%arg2, %outputs_2) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<*xi32>
      %outputs_51, %control_52 = tf_executor.island(%control_38) wraps "tf.Identity"(%outputs_49) {device = ""} : (tensor<*xi32>) -> tensor<*xi32>
      %outputs_53, %control_54 = tf_executor.island wraps "tf.MatMul"(%arg4, %outputs_32) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<1x16xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_55, %control_56 = tf_executor.island wraps "tf.AddV2"(%outputs_53, %outputs_47) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_57, %control_58 = tf_executor.island wraps "tf.StridedSlice"(%outputs_55, %outputs_10, %outputs_12, %outputs_14) <{begin_mask = 3 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_59, %control_60 = tf_executor.island wraps "tf.StridedSlice"(%outputs_55, %outputs_16, %outputs_18, %outputs_20) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_61, %control_62 = tf_executor.island wraps "tf.StridedSlice"(%outputs_55, %outputs_22, %outputs_24, %outputs_26) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 3 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_63, %control_64 = tf_executor.island wraps "tf.TensorListGetItem"(%arg5, %arg2, %outputs) {device = ""} : (tensor<!tf_type.variant>, tensor<i32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_65, %control_66 = tf_executor.island wraps "tf.MatMul"(%outputs_63, %outputs_34) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_67, %control_68 = tf_executor.island wraps "tf.BiasAdd"(%outputs_65, %outputs_45) <{data_format = "NHWC"}> {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_69:3, %control_70 = tf_executor.island wraps "tf.Split"(%outputs_8, %outputs_67) {device = ""} : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
      %outputs_71, %control_72 = tf_executor.island wraps "tf.AddV2"(%outputs_69#0, %outputs_57) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_73, %control_74 = tf_executor.island wraps "tf.Sigmoid"(%outputs_71) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_75, %control_76 = tf_executor.island wraps "tf.Mul"(%outputs_73, %arg4) {device = ""} : (tensor<*xf32>, tensor<1x16xf32>) -> tensor<*xf32>
      %outputs_77, %control_78 = tf_executor.island wraps "tf.Sub"(%outputs_28, %outputs_73) {device = ""} : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_79, %control_80 = tf_executor.island wraps "tf.AddV2"(%outputs_69#1, %outputs_59) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_81, %control_82 = tf_executor.island wraps "tf.Sigmoid"(%outputs_79) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_83, %control_84 = tf_executor.island wraps "tf.Mul"(%outputs_81, %outputs_61) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_85, %control_86 = tf_executor.island wraps "tf.AddV2"(%outputs_69#2, %outputs_83) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_87, %control_88 = tf_executor.island wraps "tf.Tanh"(%outputs_85) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_89, %control_90 = tf_executor.island wraps "tf.Mul"(%outputs_77, %outputs_87) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_91, %control_92 = tf_executor.island wraps "tf.AddV2"(%outputs_75, %outputs_89) {device = ""} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_93, %control_94 = tf_executor.island(%control_38) wraps "tf.Identity"(%outputs_91) {device = ""} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_95, %control_96 = tf_executor.island wraps "tf.TensorListSetItem"(%arg3, %outputs_0, %outputs_91) <{resize_if_index_out_of_bounds = false}> {device = ""} : (tensor<!tf_type.variant>, tensor<i32>, tensor<*xf32>) -> tensor<*x!tf_type.variant>
      %outputs_97, %control_98 = tf_executor.island(%control_38) wraps "tf.Identity"(%outputs_95) {device = ""} : (tensor<*x!tf_type.variant>) -> tensor<*x!tf_type.variant>
      tf_executor.fetch %outputs_39, %outputs_41, %outputs_51, %outputs_97, %outputs_93, %arg5, %arg6, %arg7, %arg8, %control_37, %control_35, %control_33 : tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>, tensor<*xf32>, tensor<!tf_type.variant>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, !tf_executor.control, !tf_executor.control, !tf_executor.control
    }
    return %0#0, %0#1, %0#2, %0#3, %0#4, %0#5, %0#6, %0#7, %0#8 : tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>, tensor<*xf32>, tensor<!tf_type.variant>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>
  }
  func.func private @functional_1_gru_while_cond_8200(%arg0: tensor<i32> {tf._user_specified_name = "functional_1/gru/while/loop_counter"}, %arg1: tensor<i32> {tf._user_specified_name = "functional_1/gru/Max"}, %arg2: tensor<i32>, %arg3: tensor<!tf_type.variant>, %arg4: tensor<1x16xf32>, %arg5: tensor<*x!tf_type.variant>, %arg6: tensor<*x!tf_type.resource>, %arg7: tensor<*x!tf_type.resource>, %arg8: tensor<*x!tf_type.resource>) -> tensor<*xi1> attributes {tf._construction_context = "kEagerRuntime"} {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.Const"() <{value = dense<22> : tensor<i32>}> {device = ""} : () -> tensor<i32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.Less"(%arg0, %arg1) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<*xi1>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.Less"(%arg2, %outputs) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<*xi1>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.LogicalAnd"(%outputs_0, %outputs_2) {device = ""} : (tensor<*xi1>, tensor<*xi1>) -> tensor<*xi1>
      %outputs_6, %control_7 = tf_executor.island wraps "tf.Identity"(%outputs_4) {device = ""} : (tensor<*xi1>) -> tensor<*xi1>
      tf_executor.fetch %outputs_6 : tensor<*xi1>
    }
    return %0 : tensor<*xi1>
  }
}
