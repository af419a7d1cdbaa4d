module attributes {tf.versions = {bad_consumers = [], min_consumer = 12 : i32, producer = 2474 : i32}} {
  func.func @__inference_predict_925(%arg0: tensor<1x24x8xf32> {tf._user_specified_name = "inputs"}, %arg1: tensor<!tf_type.resource<tensor<3x8x16xf32>>> {tf._user_specified_name = "resource"}, %arg2: tensor<!tf_type.resource<tensor<16xf32>>> {tf._user_specified_name = "resource"}, %arg3: tensor<!tf_type.resource<tensor<16xf32>>> {tf._user_specified_name = "resource"}, %arg4: tensor<!tf_type.resource<tensor<16xf32>>> {tf._user_specified_name = "resource"}, %arg5: tensor<!tf_type.resource<tensor<16xf32>>> {tf._user_specified_name = "resource"}, %arg6: tensor<!tf_type.resource<tensor<16xf32>>> {tf._user_specified_name = "resource"}, %arg7: tensor<!tf_type.resource<tensor<2x48xf32>>> {tf._user_specified_name = "resource"}, %arg8: tensor<!tf_type.resource<tensor<16x48xf32>>> {tf._user_specified_name = "resource"}, %arg9: tensor<!tf_type.resource<tensor<16x48xf32>>> {tf._user_specified_name = "resource"}, %arg10: tensor<!tf_type.resource<tensor<16x1xf32>>> {tf._user_specified_name = "resource"}, %arg11: tensor<!tf_type.resource<tensor<1xf32>>> {tf._user_specified_name = "resource"}) -> tensor<*xf32> attributes {tf._construction_context = "kEagerRuntime", tf.entry_function = {control_outputs = "", inputs = "inputs,arg1,arg2,arg3,arg4,arg5,arg6,arg7,arg8,arg9,arg10,arg11", outputs = "identity"}, tf.signature.is_stateful} {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.Const"() <{value = dense<-3> : tensor<i32>}> : () -> tensor<i32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.ExpandDims"(%arg0, %outputs) : (tensor<1x24x8xf32>, tensor<i32>) -> tensor<*xf32>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.ReadVariableOp"(%arg1) : (tensor<!tf_type.resource<tensor<3x8x16xf32>>>) -> tensor<*xf32>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_6, %control_7 = tf_executor.island wraps "tf.ExpandDims"(%outputs_2, %outputs_4) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
      %outputs_8, %control_9 = tf_executor.island wraps "tf.Conv2D"(%outputs_0, %outputs_6) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "VALID", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_10, %control_11 = tf_executor.island wraps "tf.Squeeze"(%outputs_8) <{squeeze_dims = [-3]}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_12, %control_13 = tf_executor.island wraps "tf.ReadVariableOp"(%arg2) : (tensor<!tf_type.resource<tensor<16xf32>>>) -> tensor<*xf32>
      %outputs_14, %control_15 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 1, 16]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_16, %control_17 = tf_executor.island wraps "tf.Reshape"(%outputs_12, %outputs_14) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_18, %control_19 = tf_executor.island wraps "tf.Squeeze"(%outputs_16) <{squeeze_dims = [0, 1]}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_20, %control_21 = tf_executor.island wraps "tf.BiasAdd"(%outputs_10, %outputs_18) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_22, %control_23 = tf_executor.island wraps "tf.Relu"(%outputs_20) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_24, %control_25 = tf_executor.island wraps "tf.ReadVariableOp"(%arg3) : (tensor<!tf_type.resource<tensor<16xf32>>>) -> tensor<*xf32>
      %outputs_26, %control_27 = tf_executor.island wraps "tf.ReadVariableOp"(%arg4) : (tensor<!tf_type.resource<tensor<16xf32>>>) -> tensor<*xf32>
      %outputs_28, %control_29 = tf_executor.island wraps "tf.ReadVariableOp"(%arg5) : (tensor<!tf_type.resource<tensor<16xf32>>>) -> tensor<*xf32>
      %outputs_30, %control_31 = tf_executor.island wraps "tf.ReadVariableOp"(%arg6) : (tensor<!tf_type.resource<tensor<16xf32>>>) -> tensor<*xf32>
      %outputs_32, %control_33 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_34, %control_35 = tf_executor.island wraps "tf.AddV2"(%outputs_26, %outputs_32) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_36, %control_37 = tf_executor.island wraps "tf.Rsqrt"(%outputs_34) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_38, %control_39 = tf_executor.island wraps "tf.Mul"(%outputs_36, %outputs_28) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_40, %control_41 = tf_executor.island wraps "tf.Mul"(%outputs_22, %outputs_38) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_42, %control_43 = tf_executor.island wraps "tf.Mul"(%outputs_24, %outputs_38) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_44, %control_45 = tf_executor.island wraps "tf.Sub"(%outputs_30, %outputs_42) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_46, %control_47 = tf_executor.island wraps "tf.AddV2"(%outputs_40, %outputs_44) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_48, %control_49 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 22, 16]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_50, %control_51 = tf_executor.island wraps "tf.Const"() <{value = dense<0.000000e+00> : tensor<1x16xf32>}> : () -> tensor<1x16xf32>
      %outputs_52, %control_53 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_54, %control_55 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 1, 0]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_56, %control_57 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_58, %control_59 = tf_executor.island wraps "tf.StridedSlice"(%outputs_46, %outputs_52, %outputs_54, %outputs_56) <{begin_mask = 5 : i64, ellipsis_mask = 0 : i64, end_mask = 5 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 2 : i64}> : (tensor<*xf32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_60, %control_61 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 0, 2]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_62, %control_63 = tf_executor.island wraps "tf.Transpose"(%outputs_46, %outputs_60) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_64, %control_65 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_66, %control_67 = tf_executor.island wraps "tf.Const"() <{value = dense<22> : tensor<i32>}> : () -> tensor<i32>
      %outputs_68, %control_69 = tf_executor.island wraps "tf.TensorListReserve"(%outputs_64, %outputs_66) {element_dtype = f32} : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
      %outputs_70, %control_71 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_72, %control_73 = tf_executor.island wraps "tf.TensorListFromTensor"(%outputs_62, %outputs_70) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*x!tf_type.variant>
      %outputs_74, %control_75 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_76, %control_77 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_78, %control_79 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_80, %control_81 = tf_executor.island wraps "tf.StridedSlice"(%outputs_62, %outputs_74, %outputs_76, %outputs_78) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> : (tensor<*xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_82, %control_83 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_84, %control_85 = tf_executor.island wraps "tf.ReadVariableOp"(%arg7) : (tensor<!tf_type.resource<tensor<2x48xf32>>>) -> tensor<*xf32>
      %outputs_86:2, %control_87 = tf_executor.island wraps "tf.Split"(%outputs_82, %outputs_84) : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
      %outputs_88, %control_89 = tf_executor.island wraps "tf.Squeeze"(%outputs_86#0) <{squeeze_dims = [0]}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_90, %control_91 = tf_executor.island wraps "tf.Squeeze"(%outputs_86#1) <{squeeze_dims = [0]}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_92, %control_93 = tf_executor.island wraps "tf.ReadVariableOp"(%arg8) : (tensor<!tf_type.resource<tensor<16x48xf32>>>) -> tensor<*xf32>
      %outputs_94, %control_95 = tf_executor.island wraps "tf.MatMul"(%outputs_80, %outputs_92) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_96, %control_97 = tf_executor.island wraps "tf.BiasAdd"(%outputs_94, %outputs_88) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_98, %control_99 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_100:3, %control_101 = tf_executor.island wraps "tf.Split"(%outputs_98, %outputs_96) : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
      %outputs_102, %control_103 = tf_executor.island wraps "tf.ReadVariableOp"(%arg9) : (tensor<!tf_type.resource<tensor<16x48xf32>>>) -> tensor<*xf32>
      %outputs_104, %control_105 = tf_executor.island wraps "tf.MatMul"(%outputs_50, %outputs_102) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<1x16xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_106, %control_107 = tf_executor.island wraps "tf.AddV2"(%outputs_104, %outputs_90) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_108, %control_109 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_110, %control_111 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 16]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_112, %control_113 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_114, %control_115 = tf_executor.island wraps "tf.StridedSlice"(%outputs_106, %outputs_108, %outputs_110, %outputs_112) <{begin_mask = 3 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_116, %control_117 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 16]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_118, %control_119 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 32]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_120, %control_121 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_122, %control_123 = tf_executor.island wraps "tf.StridedSlice"(%outputs_106, %outputs_116, %outputs_118, %outputs_120) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_124, %control_125 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 32]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_126, %control_127 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_128, %control_129 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_130, %control_131 = tf_executor.island wraps "tf.StridedSlice"(%outputs_106, %outputs_124, %outputs_126, %outputs_128) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 3 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_132, %control_133 = tf_executor.island wraps "tf.AddV2"(%outputs_100#0, %outputs_114) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_134, %control_135 = tf_executor.island wraps "tf.Sigmoid"(%outputs_132) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_136, %control_137 = tf_executor.island wraps "tf.AddV2"(%outputs_100#1, %outputs_122) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_138, %control_139 = tf_executor.island wraps "tf.Sigmoid"(%outputs_136) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_140, %control_141 = tf_executor.island wraps "tf.Mul"(%outputs_138, %outputs_130) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_142, %control_143 = tf_executor.island wraps "tf.AddV2"(%outputs_100#2, %outputs_140) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_144, %control_145 = tf_executor.island wraps "tf.Tanh"(%outputs_142) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_146, %control_147 = tf_executor.island wraps "tf.Mul"(%outputs_134, %outputs_50) : (tensor<*xf32>, tensor<1x16xf32>) -> tensor<*xf32>
      %outputs_148, %control_149 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_150, %control_151 = tf_executor.island wraps "tf.Sub"(%outputs_148, %outputs_134) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_152, %control_153 = tf_executor.island wraps "tf.Mul"(%outputs_150, %outputs_144) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_154, %control_155 = tf_executor.island wraps "tf.AddV2"(%outputs_146, %outputs_152) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_156, %control_157 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_158, %control_159 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_160, %control_161 = tf_executor.island wraps "tf.TensorListReserve"(%outputs_156, %outputs_158) {element_dtype = f32} : (tensor<2xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
      %outputs_162, %control_163 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_164, %control_165 = tf_executor.island wraps "tf.Const"() <{value = dense<22> : tensor<i32>}> : () -> tensor<i32>
      %outputs_166, %control_167 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_168, %control_169 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_170, %control_171 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_172, %control_173 = tf_executor.island wraps "tf.Range"(%outputs_168, %outputs_166, %outputs_170) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
      %outputs_174, %control_175 = tf_executor.island wraps "tf.Const"() <{value = dense<22> : tensor<i32>}> : () -> tensor<i32>
      %outputs_176, %control_177 = tf_executor.island wraps "tf.Max"(%outputs_174, %outputs_172) <{keep_dims = false}> : (tensor<i32>, tensor<*xi32>) -> tensor<*xi32>
      %outputs_178, %control_179 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_180:9, %control_181 = tf_executor.island wraps "tf.While"(%outputs_178, %outputs_176, %outputs_162, %outputs_160, %outputs_50, %outputs_72, %arg7, %arg8, %arg9) <{body = @functional_1_gru_while_body_821, cond = @functional_1_gru_while_cond_820, is_stateless = false, parallel_iterations = 32 : i64}> {_lower_using_switch_merge = true, _num_original_outputs = 9 : i64, _read_only_resource_inputs = [6, 7, 8], output_shapes = [#tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<1x16>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>]} : (tensor<i32>, tensor<*xi32>, tensor<i32>, tensor<!tf_type.variant<tensor<*xf32>>>, tensor<1x16xf32>, tensor<*x!tf_type.variant>, tensor<!tf_type.resource<tensor<2x48xf32>>>, tensor<!tf_type.resource<tensor<16x48xf32>>>, tensor<!tf_type.resource<tensor<16x48xf32>>>) -> (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>, tensor<*xf32>, tensor<*x!tf_type.variant>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>)
      %outputs_182, %control_183 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_184, %control_185 = tf_executor.island wraps "tf.TensorListStack"(%outputs_180#3, %outputs_182) <{num_elements = 1 : i64}> : (tensor<*x!tf_type.variant>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_186, %control_187 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_188, %control_189 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_190, %control_191 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_192, %control_193 = tf_executor.island wraps "tf.StridedSlice"(%outputs_184, %outputs_186, %outputs_188, %outputs_190) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> : (tensor<*xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_194, %control_195 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 0, 2]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_196, %control_197 = tf_executor.island wraps "tf.Transpose"(%outputs_184, %outputs_194) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_198, %control_199 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) : (tensor<!tf_type.resource<tensor<16x1xf32>>>) -> tensor<*xf32>
      %outputs_200, %control_201 = tf_executor.island wraps "tf.MatMul"(%outputs_192, %outputs_198) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_202, %control_203 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<1xf32>>>) -> tensor<*xf32>
      %outputs_204, %control_205 = tf_executor.island wraps "tf.BiasAdd"(%outputs_200, %outputs_202) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_206 = tf_executor.island(%control_25, %control_27, %control_29, %control_31, %control_13, %control_3, %control_203, %control_199, %control_93, %control_103, %control_85, %control_181) wraps "tf.NoOp"() : () -> ()
      %outputs_207, %control_208 = tf_executor.island(%control_206) wraps "tf.Identity"(%outputs_204) : (tensor<*xf32>) -> tensor<*xf32>
      tf_executor.fetch %outputs_207, %control_25, %control_27, %control_29, %control_31, %control_13, %control_3, %control_203, %control_199, %control_93, %control_103, %control_85, %control_181 : tensor<*xf32>, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control
    }
    return %0 : tensor<*xf32>
  }
  func.func private @functional_1_gru_while_body_821(%arg0: tensor<i32> {tf._user_specified_name = "functional_1/gru/while/loop_counter"}, %arg1: tensor<i32> {tf._user_specified_name = "functional_1/gru/Max"}, %arg2: tensor<i32>, %arg3: tensor<!tf_type.variant>, %arg4: tensor<1x16xf32>, %arg5: tensor<!tf_type.variant> {tf._user_specified_name = "functional_1/gru/TensorArrayUnstack/TensorListFromTensor"}, %arg6: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg7: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}, %arg8: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource"}) -> (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>, tensor<*xf32>, tensor<!tf_type.variant>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>) attributes {tf._construction_context = "kEagerRuntime", tf.signature.is_stateful} {
    %0:9 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.TensorListGetItem"(%arg5, %arg2, %outputs) : (tensor<!tf_type.variant>, tensor<i32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.ReadVariableOp"(%arg6) : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_6:2, %control_7 = tf_executor.island wraps "tf.Split"(%outputs_2, %outputs_4) : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
      %outputs_8, %control_9 = tf_executor.island wraps "tf.Squeeze"(%outputs_6#0) <{squeeze_dims = [0]}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_10, %control_11 = tf_executor.island wraps "tf.Squeeze"(%outputs_6#1) <{squeeze_dims = [0]}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_12, %control_13 = tf_executor.island wraps "tf.ReadVariableOp"(%arg7) : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_14, %control_15 = tf_executor.island wraps "tf.MatMul"(%outputs_0, %outputs_12) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_16, %control_17 = tf_executor.island wraps "tf.BiasAdd"(%outputs_14, %outputs_8) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_18, %control_19 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_20:3, %control_21 = tf_executor.island wraps "tf.Split"(%outputs_18, %outputs_16) : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
      %outputs_22, %control_23 = tf_executor.island wraps "tf.ReadVariableOp"(%arg8) : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
      %outputs_24, %control_25 = tf_executor.island wraps "tf.MatMul"(%arg4, %outputs_22) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<1x16xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_26, %control_27 = tf_executor.island wraps "tf.AddV2"(%outputs_24, %outputs_10) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_28, %control_29 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_30, %control_31 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 16]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_32, %control_33 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_34, %control_35 = tf_executor.island wraps "tf.StridedSlice"(%outputs_26, %outputs_28, %outputs_30, %outputs_32) <{begin_mask = 3 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_36, %control_37 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 16]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_38, %control_39 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 32]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_40, %control_41 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_42, %control_43 = tf_executor.island wraps "tf.StridedSlice"(%outputs_26, %outputs_36, %outputs_38, %outputs_40) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_44, %control_45 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 32]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_46, %control_47 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_48, %control_49 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_50, %control_51 = tf_executor.island wraps "tf.StridedSlice"(%outputs_26, %outputs_44, %outputs_46, %outputs_48) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 3 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_52, %control_53 = tf_executor.island wraps "tf.AddV2"(%outputs_20#0, %outputs_34) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_54, %control_55 = tf_executor.island wraps "tf.Sigmoid"(%outputs_52) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_56, %control_57 = tf_executor.island wraps "tf.AddV2"(%outputs_20#1, %outputs_42) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_58, %control_59 = tf_executor.island wraps "tf.Sigmoid"(%outputs_56) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_60, %control_61 = tf_executor.island wraps "tf.Mul"(%outputs_58, %outputs_50) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_62, %control_63 = tf_executor.island wraps "tf.AddV2"(%outputs_20#2, %outputs_60) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_64, %control_65 = tf_executor.island wraps "tf.Tanh"(%outputs_62) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_66, %control_67 = tf_executor.island wraps "tf.Mul"(%outputs_54, %arg4) : (tensor<*xf32>, tensor<1x16xf32>) -> tensor<*xf32>
      %outputs_68, %control_69 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_70, %control_71 = tf_executor.island wraps "tf.Sub"(%outputs_68, %outputs_54) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_72, %control_73 = tf_executor.island wraps "tf.Mul"(%outputs_70, %outputs_64) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_74, %control_75 = tf_executor.island wraps "tf.AddV2"(%outputs_66, %outputs_72) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_76, %control_77 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_78, %control_79 = tf_executor.island wraps "tf.TensorListSetItem"(%arg3, %outputs_76, %outputs_74) <{resize_if_index_out_of_bounds = false}> : (tensor<!tf_type.variant>, tensor<i32>, tensor<*xf32>) -> tensor<*x!tf_type.variant>
      %outputs_80, %control_81 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_82, %control_83 = tf_executor.island wraps "tf.AddV2"(%arg2, %outputs_80) : (tensor<i32>, tensor<i32>) -> tensor<*xi32>
      %outputs_84, %control_85 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_86, %control_87 = tf_executor.island wraps "tf.AddV2"(%arg0, %outputs_84) : (tensor<i32>, tensor<i32>) -> tensor<*xi32>
      %control_88 = tf_executor.island(%control_13, %control_23, %control_5) wraps "tf.NoOp"() : () -> ()
      %outputs_89, %control_90 = tf_executor.island(%control_88) wraps "tf.Identity"(%outputs_86) : (tensor<*xi32>) -> tensor<*xi32>
      %outputs_91, %control_92 = tf_executor.island(%control_88) wraps "tf.Identity"(%arg1) : (tensor<i32>) -> tensor<*xi32>
      %outputs_93, %control_94 = tf_executor.island(%control_88) wraps "tf.Identity"(%outputs_82) : (tensor<*xi32>) -> tensor<*xi32>
      %outputs_95, %control_96 = tf_executor.island(%control_88) wraps "tf.Identity"(%outputs_78) : (tensor<*x!tf_type.variant>) -> tensor<*x!tf_type.variant>
      %outputs_97, %control_98 = tf_executor.island(%control_88) wraps "tf.Identity"(%outputs_74) : (tensor<*xf32>) -> tensor<*xf32>
      tf_executor.fetch %outputs_89, %outputs_91, %outputs_93, %outputs_95, %outputs_97, %arg5, %arg6, %arg7, %arg8, %control_13, %control_23, %control_5 : tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>, tensor<*xf32>, tensor<!tf_type.variant>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, !tf_executor.control, !tf_executor.control, !tf_executor.control
    }
    return %0#0, %0#1, %0#2, %0#3, %0#4, %0#5, %0#6, %0#7, %0#8 : tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*x!tf_type.variant>, tensor<*xf32>, tensor<!tf_type.variant>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.resource>
  }
  func.func private @functional_1_gru_while_cond_820(%arg0: tensor<i32> {tf._user_specified_name = "functional_1/gru/while/loop_counter"}, %arg1: tensor<i32> {tf._user_specified_name = "functional_1/gru/Max"}, %arg2: tensor<i32>, %arg3: tensor<!tf_type.variant>, %arg4: tensor<1x16xf32>, %arg5: tensor<*x!tf_type.variant>, %arg6: tensor<*x!tf_type.resource>, %arg7: tensor<*x!tf_type.resource>, %arg8: tensor<*x!tf_type.resource>) -> tensor<*xi1> attributes {tf._construction_context = "kEagerRuntime"} {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.Const"() <{value = dense<22> : tensor<i32>}> : () -> tensor<i32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.Less"(%arg2, %outputs) : (tensor<i32>, tensor<i32>) -> tensor<*xi1>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.Less"(%arg0, %arg1) : (tensor<i32>, tensor<i32>) -> tensor<*xi1>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.LogicalAnd"(%outputs_2, %outputs_0) : (tensor<*xi1>, tensor<*xi1>) -> tensor<*xi1>
      %outputs_6, %control_7 = tf_executor.island wraps "tf.Identity"(%outputs_4) : (tensor<*xi1>) -> tensor<*xi1>
      tf_executor.fetch %outputs_6 : tensor<*xi1>
    }
    return %0 : tensor<*xi1>
  }
}
