module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @__inference_step_1435(%arg0: tensor<4x4xf32> {tf._user_specified_name = "inputs"}, %arg1: tensor<4x1xf32> {tf._user_specified_name = "targets"}, %arg2: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg3: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg4: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg5: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg6: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg7: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg8: tensor<!tf_type.resource<tensor<8x1xf32>>> {tf._user_specified_name = "resource"}, %arg9: tensor<!tf_type.resource<tensor<1xf32>>> {tf._user_specified_name = "resource"}, %arg10: tensor<!tf_type.resource<tensor<f32>>> {tf._user_specified_name = "resource"}, %arg11: tensor<!tf_type.resource<tensor<i64>>> {tf._user_specified_name = "resource"}, %arg12: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg13: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg14: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg15: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg16: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg17: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg18: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg19: tensor<!tf_type.resource<tensor<8xf32>>> {tf._user_specified_name = "resource"}, %arg20: tensor<!tf_type.resource<tensor<8x1xf32>>> {tf._user_specified_name = "resource"}, %arg21: tensor<!tf_type.resource<tensor<8x1xf32>>> {tf._user_specified_name = "resource"}, %arg22: tensor<!tf_type.resource<tensor<1xf32>>> {tf._user_specified_name = "resource"}, %arg23: tensor<!tf_type.resource<tensor<1xf32>>> {tf._user_specified_name = "resource"}) -> tensor<*xf32> attributes {tf._construction_context = "kEagerRuntime", tf.entry_function = {control_outputs = "", inputs = "inputs,targets,arg2,arg3,arg4,arg5,arg6,arg7,arg8,arg9,arg10,arg11,arg12,arg13,arg14,arg15,arg16,arg17,arg18,arg19,arg20,arg21,arg22,arg23", outputs = "identity"}, tf.signature.is_stateful} {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.ReadVariableOp"(%arg2) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.MatMul"(%arg0, %outputs) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<4x4xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.ReadVariableOp"(%arg3) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.BiasAdd"(%outputs_0, %outputs_2) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_6, %control_7 = tf_executor.island wraps "tf.Relu"(%outputs_4) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_8, %control_9 = tf_executor.island wraps "tf.ReadVariableOp"(%arg4) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_10, %control_11 = tf_executor.island wraps "tf.ReadVariableOp"(%arg5) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_12, %control_13 = tf_executor.island wraps "tf.ReadVariableOp"(%arg6) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_14, %control_15 = tf_executor.island wraps "tf.ReadVariableOp"(%arg7) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_16, %control_17 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_18, %control_19 = tf_executor.island wraps "tf.Mean"(%outputs_6, %outputs_16) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_20, %control_21 = tf_executor.island wraps "tf.StopGradient"(%outputs_18) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_22, %control_23 = tf_executor.island wraps "tf.Sub"(%outputs_6, %outputs_20) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_24, %control_25 = tf_executor.island wraps "tf.Square"(%outputs_22) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_26, %control_27 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_28, %control_29 = tf_executor.island wraps "tf.Mean"(%outputs_24, %outputs_26) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_30, %control_31 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_32, %control_33 = tf_executor.island wraps "tf.Mean"(%outputs_22, %outputs_30) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_34, %control_35 = tf_executor.island wraps "tf.Square"(%outputs_32) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_36, %control_37 = tf_executor.island wraps "tf.Sub"(%outputs_28, %outputs_34) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_38, %control_39 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_40, %control_41 = tf_executor.island wraps "tf.Cast"(%outputs_38) <{Truncate = false}> : (tensor<i32>) -> tensor<*xf32>
      %outputs_42, %control_43 = tf_executor.island wraps "tf.Maximum"(%outputs_36, %outputs_40) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_44, %control_45 = tf_executor.island wraps "tf.Squeeze"(%outputs_18) <{squeeze_dims = [0]}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_46, %control_47 = tf_executor.island wraps "tf.Squeeze"(%outputs_42) <{squeeze_dims = [0]}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_48, %control_49 = tf_executor.island wraps "tf.Const"() <{value = dense<9.900000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_50, %control_51 = tf_executor.island wraps "tf.Mul"(%outputs_8, %outputs_48) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_52, %control_53 = tf_executor.island wraps "tf.Const"() <{value = dense<0.00999999977> : tensor<f32>}> : () -> tensor<f32>
      %outputs_54, %control_55 = tf_executor.island wraps "tf.Mul"(%outputs_44, %outputs_52) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_56, %control_57 = tf_executor.island wraps "tf.AddV2"(%outputs_50, %outputs_54) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_58 = tf_executor.island(%control_9) wraps "tf.AssignVariableOp"(%arg4, %outputs_56) <{validate_shape = true}> : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_59, %control_60 = tf_executor.island wraps "tf.Const"() <{value = dense<9.900000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_61, %control_62 = tf_executor.island wraps "tf.Mul"(%outputs_10, %outputs_59) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_63, %control_64 = tf_executor.island wraps "tf.Const"() <{value = dense<0.00999999977> : tensor<f32>}> : () -> tensor<f32>
      %outputs_65, %control_66 = tf_executor.island wraps "tf.Mul"(%outputs_46, %outputs_63) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_67, %control_68 = tf_executor.island wraps "tf.AddV2"(%outputs_61, %outputs_65) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_69 = tf_executor.island(%control_11) wraps "tf.AssignVariableOp"(%arg5, %outputs_67) <{validate_shape = true}> : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_70, %control_71 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_72, %control_73 = tf_executor.island wraps "tf.AddV2"(%outputs_46, %outputs_70) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_74, %control_75 = tf_executor.island wraps "tf.Rsqrt"(%outputs_72) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_76, %control_77 = tf_executor.island wraps "tf.Mul"(%outputs_74, %outputs_12) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_78, %control_79 = tf_executor.island wraps "tf.Mul"(%outputs_6, %outputs_76) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_80, %control_81 = tf_executor.island wraps "tf.Mul"(%outputs_44, %outputs_76) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_82, %control_83 = tf_executor.island wraps "tf.Sub"(%outputs_14, %outputs_80) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_84, %control_85 = tf_executor.island wraps "tf.AddV2"(%outputs_78, %outputs_82) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_86, %control_87 = tf_executor.island wraps "tf.ReadVariableOp"(%arg8) : (tensor<!tf_type.resource<tensor<8x1xf32>>>) -> tensor<*xf32>
      %outputs_88, %control_89 = tf_executor.island wraps "tf.MatMul"(%outputs_84, %outputs_86) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_90, %control_91 = tf_executor.island wraps "tf.ReadVariableOp"(%arg9) : (tensor<!tf_type.resource<tensor<1xf32>>>) -> tensor<*xf32>
      %outputs_92, %control_93 = tf_executor.island wraps "tf.BiasAdd"(%outputs_88, %outputs_90) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_94, %control_95 = tf_executor.island wraps "tf.Sub"(%outputs_92, %arg1) : (tensor<*xf32>, tensor<4x1xf32>) -> tensor<*xf32>
      %outputs_96, %control_97 = tf_executor.island wraps "tf.Const"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_98, %control_99 = tf_executor.island wraps "tf.Pow"(%outputs_94, %outputs_96) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_100, %control_101 = tf_executor.island wraps "tf.Const"() <{value = dense<[0, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_102, %control_103 = tf_executor.island wraps "tf.Mean"(%outputs_98, %outputs_100) <{keep_dims = false}> : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_104, %control_105 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_106, %control_107 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_108, %control_109 = tf_executor.island wraps "tf.Reshape"(%outputs_104, %outputs_106) : (tensor<f32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_110, %control_111 = tf_executor.island wraps "tf.Const"() <{value = dense<[4, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_112, %control_113 = tf_executor.island wraps "tf.Tile"(%outputs_108, %outputs_110) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_114, %control_115 = tf_executor.island wraps "tf.Const"() <{value = dense<4.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_116, %control_117 = tf_executor.island wraps "tf.RealDiv"(%outputs_112, %outputs_114) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_118, %control_119 = tf_executor.island wraps "tf.Mul"(%outputs_116, %outputs_96) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_120, %control_121 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_122, %control_123 = tf_executor.island wraps "tf.Sub"(%outputs_96, %outputs_120) : (tensor<f32>, tensor<f32>) -> tensor<*xf32>
      %outputs_124, %control_125 = tf_executor.island wraps "tf.Pow"(%outputs_94, %outputs_122) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_126, %control_127 = tf_executor.island wraps "tf.Mul"(%outputs_118, %outputs_124) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_128, %control_129 = tf_executor.island wraps "tf.Neg"(%outputs_126) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_130, %control_131 = tf_executor.island wraps "tf.BiasAddGrad"(%outputs_126) <{data_format = "NHWC"}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_132, %control_133 = tf_executor.island wraps "tf.MatMul"(%outputs_126, %outputs_86) <{grad_a = true, grad_b = false, transpose_a = false, transpose_b = true}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_134, %control_135 = tf_executor.island wraps "tf.MatMul"(%outputs_84, %outputs_126) <{grad_a = false, grad_b = true, transpose_a = true, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_136, %control_137 = tf_executor.island wraps "tf.Const"() <{value = dense<[4, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_138, %control_139 = tf_executor.island wraps "tf.Const"() <{value = dense<8> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_140, %control_141 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_142, %control_143 = tf_executor.island wraps "tf.Sum"(%outputs_132, %outputs_140) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_144, %control_145 = tf_executor.island wraps "tf.Reshape"(%outputs_142, %outputs_138) : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_146, %control_147 = tf_executor.island wraps "tf.Mul"(%outputs_132, %outputs_76) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_148, %control_149 = tf_executor.island wraps "tf.Mul"(%outputs_6, %outputs_132) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_150, %control_151 = tf_executor.island wraps "tf.Const"() <{value = dense<[4, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_152, %control_153 = tf_executor.island wraps "tf.Const"() <{value = dense<8> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_154, %control_155 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_156, %control_157 = tf_executor.island wraps "tf.Sum"(%outputs_148, %outputs_154) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_158, %control_159 = tf_executor.island wraps "tf.Reshape"(%outputs_156, %outputs_152) : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_160, %control_161 = tf_executor.island wraps "tf.Neg"(%outputs_144) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_162, %control_163 = tf_executor.island wraps "tf.Mul"(%outputs_160, %outputs_76) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_164, %control_165 = tf_executor.island wraps "tf.Mul"(%outputs_160, %outputs_44) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_166, %control_167 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_168, %control_169 = tf_executor.island wraps "tf.Reshape"(%outputs_162, %outputs_166) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_170, %control_171 = tf_executor.island wraps "tf.AddN"(%outputs_158, %outputs_164) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_172, %control_173 = tf_executor.island wraps "tf.Mul"(%outputs_170, %outputs_12) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_174, %control_175 = tf_executor.island wraps "tf.Mul"(%outputs_170, %outputs_74) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_176, %control_177 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_178, %control_179 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_180, %control_181 = tf_executor.island wraps "tf.Maximum"(%outputs_176, %outputs_178) : (tensor<2xi32>, tensor<i32>) -> tensor<*xi32>
      %outputs_182, %control_183 = tf_executor.island wraps "tf.Const"() <{value = dense<[4, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_184, %control_185 = tf_executor.island wraps "tf.FloorDiv"(%outputs_182, %outputs_180) : (tensor<2xi32>, tensor<*xi32>) -> tensor<*xi32>
      %outputs_186, %control_187 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_188, %control_189 = tf_executor.island wraps "tf.Reshape"(%outputs_168, %outputs_186) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_190, %control_191 = tf_executor.island wraps "tf.Const"() <{value = dense<[4, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_192, %control_193 = tf_executor.island wraps "tf.Tile"(%outputs_188, %outputs_190) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_194, %control_195 = tf_executor.island wraps "tf.Const"() <{value = dense<4.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_196, %control_197 = tf_executor.island wraps "tf.RealDiv"(%outputs_192, %outputs_194) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_198, %control_199 = tf_executor.island wraps "tf.RsqrtGrad"(%outputs_74, %outputs_172) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_200, %control_201 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_202, %control_203 = tf_executor.island wraps "tf.Reshape"(%outputs_198, %outputs_200) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_204, %control_205 = tf_executor.island wraps "tf.Const"() <{value = dense<0.000000e+00> : tensor<1x8xf32>}> : () -> tensor<1x8xf32>
      %outputs_206, %control_207 = tf_executor.island wraps "tf.GreaterEqual"(%outputs_36, %outputs_40) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xi1>
      %outputs_208, %control_209 = tf_executor.island wraps "tf.SelectV2"(%outputs_206, %outputs_202, %outputs_204) : (tensor<*xi1>, tensor<*xf32>, tensor<1x8xf32>) -> tensor<*xf32>
      %outputs_210, %control_211 = tf_executor.island wraps "tf.Neg"(%outputs_208) {_has_manual_control_dependencies = true} : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_212, %control_213 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_214, %control_215 = tf_executor.island wraps "tf.Reshape"(%outputs_208, %outputs_212) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_216, %control_217 = tf_executor.island wraps "tf.Const"() <{value = dense<[4, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_218, %control_219 = tf_executor.island wraps "tf.Tile"(%outputs_214, %outputs_216) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_220, %control_221 = tf_executor.island wraps "tf.Const"() <{value = dense<4.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_222, %control_223 = tf_executor.island wraps "tf.RealDiv"(%outputs_218, %outputs_220) {_has_manual_control_dependencies = true} : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_224, %control_225 = tf_executor.island(%control_211) wraps "tf.Const"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_226, %control_227 = tf_executor.island wraps "tf.Mul"(%outputs_32, %outputs_224) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_228, %control_229 = tf_executor.island wraps "tf.Mul"(%outputs_210, %outputs_226) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_230, %control_231 = tf_executor.island(%control_223) wraps "tf.Const"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_232, %control_233 = tf_executor.island wraps "tf.Mul"(%outputs_22, %outputs_230) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_234, %control_235 = tf_executor.island wraps "tf.Mul"(%outputs_222, %outputs_232) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_236, %control_237 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_238, %control_239 = tf_executor.island wraps "tf.Reshape"(%outputs_228, %outputs_236) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_240, %control_241 = tf_executor.island wraps "tf.Const"() <{value = dense<[4, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_242, %control_243 = tf_executor.island wraps "tf.Tile"(%outputs_238, %outputs_240) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_244, %control_245 = tf_executor.island wraps "tf.Const"() <{value = dense<4.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_246, %control_247 = tf_executor.island wraps "tf.RealDiv"(%outputs_242, %outputs_244) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_248, %control_249 = tf_executor.island wraps "tf.AddN"(%outputs_234, %outputs_246) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_250, %control_251 = tf_executor.island wraps "tf.Const"() <{value = dense<[4, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_252, %control_253 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_254, %control_255 = tf_executor.island wraps "tf.AddN"(%outputs_146, %outputs_196, %outputs_248) : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_256, %control_257 = tf_executor.island wraps "tf.ReluGrad"(%outputs_254, %outputs_6) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_258, %control_259 = tf_executor.island wraps "tf.BiasAddGrad"(%outputs_256) <{data_format = "NHWC"}> : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_260, %control_261 = tf_executor.island wraps "tf.MatMul"(%arg0, %outputs_256) <{grad_a = false, grad_b = true, transpose_a = true, transpose_b = false}> : (tensor<4x4xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_262, %control_263 = tf_executor.island wraps "tf.Identity"(%outputs_260) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_264, %control_265 = tf_executor.island wraps "tf.Identity"(%outputs_258) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_266, %control_267 = tf_executor.island wraps "tf.Identity"(%outputs_174) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_268, %control_269 = tf_executor.island wraps "tf.Identity"(%outputs_144) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_270, %control_271 = tf_executor.island wraps "tf.Identity"(%outputs_134) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_272, %control_273 = tf_executor.island wraps "tf.Identity"(%outputs_130) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_274:12, %control_275 = tf_executor.island wraps "tf.IdentityN"(%outputs_260, %outputs_258, %outputs_174, %outputs_144, %outputs_134, %outputs_130, %outputs_260, %outputs_258, %outputs_174, %outputs_144, %outputs_134, %outputs_130) {_gradient_op_type = "CustomGradient-1199"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
      %outputs_276, %control_277 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*xf32>
      %outputs_278, %control_279 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_280, %control_281 = tf_executor.island wraps "tf.Cast"(%outputs_278) <{Truncate = false}> : (tensor<i32>) -> tensor<*xi64>
      %outputs_282, %control_283 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<i64>>>) -> tensor<*xi64>
      %outputs_284, %control_285 = tf_executor.island wraps "tf.AddV2"(%outputs_282, %outputs_280) : (tensor<*xi64>, tensor<*xi64>) -> tensor<*xi64>
      %outputs_286, %control_287 = tf_executor.island wraps "tf.Cast"(%outputs_284) <{Truncate = false}> : (tensor<*xi64>) -> tensor<*xf32>
      %outputs_288, %control_289 = tf_executor.island wraps "tf.Const"() <{value = dense<0.899999976> : tensor<f32>}> : () -> tensor<f32>
      %outputs_290, %control_291 = tf_executor.island wraps "tf.Pow"(%outputs_288, %outputs_286) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_292, %control_293 = tf_executor.island wraps "tf.Const"() <{value = dense<9.990000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_294, %control_295 = tf_executor.island wraps "tf.Pow"(%outputs_292, %outputs_286) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_296, %control_297 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_298, %control_299 = tf_executor.island wraps "tf.Sub"(%outputs_296, %outputs_294) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_300, %control_301 = tf_executor.island wraps "tf.Sqrt"(%outputs_298) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_302, %control_303 = tf_executor.island wraps "tf.Mul"(%outputs_276, %outputs_300) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_304, %control_305 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_306, %control_307 = tf_executor.island wraps "tf.Sub"(%outputs_304, %outputs_290) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_308, %control_309 = tf_executor.island wraps "tf.RealDiv"(%outputs_302, %outputs_306) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_310, %control_311 = tf_executor.island wraps "tf.ReadVariableOp"(%arg12) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_312, %control_313 = tf_executor.island wraps "tf.Sub"(%outputs_274#0, %outputs_310) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_314, %control_315 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_316, %control_317 = tf_executor.island wraps "tf.Mul"(%outputs_312, %outputs_314) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_318 = tf_executor.island(%control_311) wraps "tf.AssignAddVariableOp"(%arg12, %outputs_316) : (tensor<!tf_type.resource<tensor<4x8xf32>>>, tensor<*xf32>) -> ()
      %outputs_319, %control_320 = tf_executor.island wraps "tf.Square"(%outputs_274#0) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_321, %control_322 = tf_executor.island wraps "tf.ReadVariableOp"(%arg13) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_323, %control_324 = tf_executor.island wraps "tf.Sub"(%outputs_319, %outputs_321) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_325, %control_326 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_327, %control_328 = tf_executor.island wraps "tf.Mul"(%outputs_323, %outputs_325) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_329 = tf_executor.island(%control_322) wraps "tf.AssignAddVariableOp"(%arg13, %outputs_327) : (tensor<!tf_type.resource<tensor<4x8xf32>>>, tensor<*xf32>) -> ()
      %outputs_330, %control_331 = tf_executor.island(%control_318) wraps "tf.ReadVariableOp"(%arg12) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_332, %control_333 = tf_executor.island wraps "tf.Mul"(%outputs_330, %outputs_308) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_334, %control_335 = tf_executor.island(%control_329) wraps "tf.ReadVariableOp"(%arg13) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_336, %control_337 = tf_executor.island wraps "tf.Sqrt"(%outputs_334) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_338, %control_339 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-07> : tensor<f32>}> : () -> tensor<f32>
      %outputs_340, %control_341 = tf_executor.island wraps "tf.AddV2"(%outputs_336, %outputs_338) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_342, %control_343 = tf_executor.island wraps "tf.RealDiv"(%outputs_332, %outputs_340) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_344 = tf_executor.island(%control) wraps "tf.AssignSubVariableOp"(%arg2, %outputs_342) : (tensor<!tf_type.resource<tensor<4x8xf32>>>, tensor<*xf32>) -> ()
      %outputs_345, %control_346 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*xf32>
      %outputs_347, %control_348 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_349, %control_350 = tf_executor.island wraps "tf.Cast"(%outputs_347) <{Truncate = false}> : (tensor<i32>) -> tensor<*xi64>
      %outputs_351, %control_352 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<i64>>>) -> tensor<*xi64>
      %outputs_353, %control_354 = tf_executor.island wraps "tf.AddV2"(%outputs_351, %outputs_349) : (tensor<*xi64>, tensor<*xi64>) -> tensor<*xi64>
      %outputs_355, %control_356 = tf_executor.island wraps "tf.Cast"(%outputs_353) <{Truncate = false}> : (tensor<*xi64>) -> tensor<*xf32>
      %outputs_357, %control_358 = tf_executor.island wraps "tf.Const"() <{value = dense<0.899999976> : tensor<f32>}> : () -> tensor<f32>
      %outputs_359, %control_360 = tf_executor.island wraps "tf.Pow"(%outputs_357, %outputs_355) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_361, %control_362 = tf_executor.island wraps "tf.Const"() <{value = dense<9.990000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_363, %control_364 = tf_executor.island wraps "tf.Pow"(%outputs_361, %outputs_355) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_365, %control_366 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_367, %control_368 = tf_executor.island wraps "tf.Sub"(%outputs_365, %outputs_363) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_369, %control_370 = tf_executor.island wraps "tf.Sqrt"(%outputs_367) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_371, %control_372 = tf_executor.island wraps "tf.Mul"(%outputs_345, %outputs_369) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_373, %control_374 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_375, %control_376 = tf_executor.island wraps "tf.Sub"(%outputs_373, %outputs_359) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_377, %control_378 = tf_executor.island wraps "tf.RealDiv"(%outputs_371, %outputs_375) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_379, %control_380 = tf_executor.island wraps "tf.ReadVariableOp"(%arg14) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_381, %control_382 = tf_executor.island wraps "tf.Sub"(%outputs_274#1, %outputs_379) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_383, %control_384 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_385, %control_386 = tf_executor.island wraps "tf.Mul"(%outputs_381, %outputs_383) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_387 = tf_executor.island(%control_380) wraps "tf.AssignAddVariableOp"(%arg14, %outputs_385) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_388, %control_389 = tf_executor.island wraps "tf.Square"(%outputs_274#1) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_390, %control_391 = tf_executor.island wraps "tf.ReadVariableOp"(%arg15) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_392, %control_393 = tf_executor.island wraps "tf.Sub"(%outputs_388, %outputs_390) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_394, %control_395 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_396, %control_397 = tf_executor.island wraps "tf.Mul"(%outputs_392, %outputs_394) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_398 = tf_executor.island(%control_391) wraps "tf.AssignAddVariableOp"(%arg15, %outputs_396) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_399, %control_400 = tf_executor.island(%control_387) wraps "tf.ReadVariableOp"(%arg14) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_401, %control_402 = tf_executor.island wraps "tf.Mul"(%outputs_399, %outputs_377) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_403, %control_404 = tf_executor.island(%control_398) wraps "tf.ReadVariableOp"(%arg15) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_405, %control_406 = tf_executor.island wraps "tf.Sqrt"(%outputs_403) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_407, %control_408 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-07> : tensor<f32>}> : () -> tensor<f32>
      %outputs_409, %control_410 = tf_executor.island wraps "tf.AddV2"(%outputs_405, %outputs_407) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_411, %control_412 = tf_executor.island wraps "tf.RealDiv"(%outputs_401, %outputs_409) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_413 = tf_executor.island(%control_3) wraps "tf.AssignSubVariableOp"(%arg3, %outputs_411) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_414, %control_415 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*xf32>
      %outputs_416, %control_417 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_418, %control_419 = tf_executor.island wraps "tf.Cast"(%outputs_416) <{Truncate = false}> : (tensor<i32>) -> tensor<*xi64>
      %outputs_420, %control_421 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<i64>>>) -> tensor<*xi64>
      %outputs_422, %control_423 = tf_executor.island wraps "tf.AddV2"(%outputs_420, %outputs_418) : (tensor<*xi64>, tensor<*xi64>) -> tensor<*xi64>
      %outputs_424, %control_425 = tf_executor.island wraps "tf.Cast"(%outputs_422) <{Truncate = false}> : (tensor<*xi64>) -> tensor<*xf32>
      %outputs_426, %control_427 = tf_executor.island wraps "tf.Const"() <{value = dense<0.899999976> : tensor<f32>}> : () -> tensor<f32>
      %outputs_428, %control_429 = tf_executor.island wraps "tf.Pow"(%outputs_426, %outputs_424) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_430, %control_431 = tf_executor.island wraps "tf.Const"() <{value = dense<9.990000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_432, %control_433 = tf_executor.island wraps "tf.Pow"(%outputs_430, %outputs_424) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_434, %control_435 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_436, %control_437 = tf_executor.island wraps "tf.Sub"(%outputs_434, %outputs_432) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_438, %control_439 = tf_executor.island wraps "tf.Sqrt"(%outputs_436) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_440, %control_441 = tf_executor.island wraps "tf.Mul"(%outputs_414, %outputs_438) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_442, %control_443 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_444, %control_445 = tf_executor.island wraps "tf.Sub"(%outputs_442, %outputs_428) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_446, %control_447 = tf_executor.island wraps "tf.RealDiv"(%outputs_440, %outputs_444) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_448, %control_449 = tf_executor.island wraps "tf.ReadVariableOp"(%arg16) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_450, %control_451 = tf_executor.island wraps "tf.Sub"(%outputs_274#2, %outputs_448) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_452, %control_453 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_454, %control_455 = tf_executor.island wraps "tf.Mul"(%outputs_450, %outputs_452) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_456 = tf_executor.island(%control_449) wraps "tf.AssignAddVariableOp"(%arg16, %outputs_454) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_457, %control_458 = tf_executor.island wraps "tf.Square"(%outputs_274#2) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_459, %control_460 = tf_executor.island wraps "tf.ReadVariableOp"(%arg17) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_461, %control_462 = tf_executor.island wraps "tf.Sub"(%outputs_457, %outputs_459) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_463, %control_464 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_465, %control_466 = tf_executor.island wraps "tf.Mul"(%outputs_461, %outputs_463) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_467 = tf_executor.island(%control_460) wraps "tf.AssignAddVariableOp"(%arg17, %outputs_465) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_468, %control_469 = tf_executor.island(%control_456) wraps "tf.ReadVariableOp"(%arg16) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_470, %control_471 = tf_executor.island wraps "tf.Mul"(%outputs_468, %outputs_446) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_472, %control_473 = tf_executor.island(%control_467) wraps "tf.ReadVariableOp"(%arg17) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_474, %control_475 = tf_executor.island wraps "tf.Sqrt"(%outputs_472) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_476, %control_477 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-07> : tensor<f32>}> : () -> tensor<f32>
      %outputs_478, %control_479 = tf_executor.island wraps "tf.AddV2"(%outputs_474, %outputs_476) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_480, %control_481 = tf_executor.island wraps "tf.RealDiv"(%outputs_470, %outputs_478) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_482 = tf_executor.island(%control_13) wraps "tf.AssignSubVariableOp"(%arg6, %outputs_480) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_483, %control_484 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*xf32>
      %outputs_485, %control_486 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_487, %control_488 = tf_executor.island wraps "tf.Cast"(%outputs_485) <{Truncate = false}> : (tensor<i32>) -> tensor<*xi64>
      %outputs_489, %control_490 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<i64>>>) -> tensor<*xi64>
      %outputs_491, %control_492 = tf_executor.island wraps "tf.AddV2"(%outputs_489, %outputs_487) : (tensor<*xi64>, tensor<*xi64>) -> tensor<*xi64>
      %outputs_493, %control_494 = tf_executor.island wraps "tf.Cast"(%outputs_491) <{Truncate = false}> : (tensor<*xi64>) -> tensor<*xf32>
      %outputs_495, %control_496 = tf_executor.island wraps "tf.Const"() <{value = dense<0.899999976> : tensor<f32>}> : () -> tensor<f32>
      %outputs_497, %control_498 = tf_executor.island wraps "tf.Pow"(%outputs_495, %outputs_493) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_499, %control_500 = tf_executor.island wraps "tf.Const"() <{value = dense<9.990000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_501, %control_502 = tf_executor.island wraps "tf.Pow"(%outputs_499, %outputs_493) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_503, %control_504 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_505, %control_506 = tf_executor.island wraps "tf.Sub"(%outputs_503, %outputs_501) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_507, %control_508 = tf_executor.island wraps "tf.Sqrt"(%outputs_505) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_509, %control_510 = tf_executor.island wraps "tf.Mul"(%outputs_483, %outputs_507) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_511, %control_512 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_513, %control_514 = tf_executor.island wraps "tf.Sub"(%outputs_511, %outputs_497) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_515, %control_516 = tf_executor.island wraps "tf.RealDiv"(%outputs_509, %outputs_513) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_517, %control_518 = tf_executor.island wraps "tf.ReadVariableOp"(%arg18) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_519, %control_520 = tf_executor.island wraps "tf.Sub"(%outputs_274#3, %outputs_517) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_521, %control_522 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_523, %control_524 = tf_executor.island wraps "tf.Mul"(%outputs_519, %outputs_521) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_525 = tf_executor.island(%control_518) wraps "tf.AssignAddVariableOp"(%arg18, %outputs_523) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_526, %control_527 = tf_executor.island wraps "tf.Square"(%outputs_274#3) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_528, %control_529 = tf_executor.island wraps "tf.ReadVariableOp"(%arg19) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_530, %control_531 = tf_executor.island wraps "tf.Sub"(%outputs_526, %outputs_528) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_532, %control_533 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_534, %control_535 = tf_executor.island wraps "tf.Mul"(%outputs_530, %outputs_532) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_536 = tf_executor.island(%control_529) wraps "tf.AssignAddVariableOp"(%arg19, %outputs_534) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_537, %control_538 = tf_executor.island(%control_525) wraps "tf.ReadVariableOp"(%arg18) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_539, %control_540 = tf_executor.island wraps "tf.Mul"(%outputs_537, %outputs_515) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_541, %control_542 = tf_executor.island(%control_536) wraps "tf.ReadVariableOp"(%arg19) : (tensor<!tf_type.resource<tensor<8xf32>>>) -> tensor<*xf32>
      %outputs_543, %control_544 = tf_executor.island wraps "tf.Sqrt"(%outputs_541) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_545, %control_546 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-07> : tensor<f32>}> : () -> tensor<f32>
      %outputs_547, %control_548 = tf_executor.island wraps "tf.AddV2"(%outputs_543, %outputs_545) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_549, %control_550 = tf_executor.island wraps "tf.RealDiv"(%outputs_539, %outputs_547) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_551 = tf_executor.island(%control_15) wraps "tf.AssignSubVariableOp"(%arg7, %outputs_549) : (tensor<!tf_type.resource<tensor<8xf32>>>, tensor<*xf32>) -> ()
      %outputs_552, %control_553 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*xf32>
      %outputs_554, %control_555 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_556, %control_557 = tf_executor.island wraps "tf.Cast"(%outputs_554) <{Truncate = false}> : (tensor<i32>) -> tensor<*xi64>
      %outputs_558, %control_559 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<i64>>>) -> tensor<*xi64>
      %outputs_560, %control_561 = tf_executor.island wraps "tf.AddV2"(%outputs_558, %outputs_556) : (tensor<*xi64>, tensor<*xi64>) -> tensor<*xi64>
      %outputs_562, %control_563 = tf_executor.island wraps "tf.Cast"(%outputs_560) <{Truncate = false}> : (tensor<*xi64>) -> tensor<*xf32>
      %outputs_564, %control_565 = tf_executor.island wraps "tf.Const"() <{value = dense<0.899999976> : tensor<f32>}> : () -> tensor<f32>
      %outputs_566, %control_567 = tf_executor.island wraps "tf.Pow"(%outputs_564, %outputs_562) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_568, %control_569 = tf_executor.island wraps "tf.Const"() <{value = dense<9.990000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_570, %control_571 = tf_executor.island wraps "tf.Pow"(%outputs_568, %outputs_562) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_572, %control_573 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_574, %control_575 = tf_executor.island wraps "tf.Sub"(%outputs_572, %outputs_570) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_576, %control_577 = tf_executor.island wraps "tf.Sqrt"(%outputs_574) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_578, %control_579 = tf_executor.island wraps "tf.Mul"(%outputs_552, %outputs_576) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_580, %control_581 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_582, %control_583 = tf_executor.island wraps "tf.Sub"(%outputs_580, %outputs_566) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_584, %control_585 = tf_executor.island wraps "tf.RealDiv"(%outputs_578, %outputs_582) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_586, %control_587 = tf_executor.island wraps "tf.ReadVariableOp"(%arg20) : (tensor<!tf_type.resource<tensor<8x1xf32>>>) -> tensor<*xf32>
      %outputs_588, %control_589 = tf_executor.island wraps "tf.Sub"(%outputs_274#4, %outputs_586) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_590, %control_591 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_592, %control_593 = tf_executor.island wraps "tf.Mul"(%outputs_588, %outputs_590) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_594 = tf_executor.island(%control_587) wraps "tf.AssignAddVariableOp"(%arg20, %outputs_592) : (tensor<!tf_type.resource<tensor<8x1xf32>>>, tensor<*xf32>) -> ()
      %outputs_595, %control_596 = tf_executor.island wraps "tf.Square"(%outputs_274#4) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_597, %control_598 = tf_executor.island wraps "tf.ReadVariableOp"(%arg21) : (tensor<!tf_type.resource<tensor<8x1xf32>>>) -> tensor<*xf32>
      %outputs_599, %control_600 = tf_executor.island wraps "tf.Sub"(%outputs_595, %outputs_597) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_601, %control_602 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_603, %control_604 = tf_executor.island wraps "tf.Mul"(%outputs_599, %outputs_601) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_605 = tf_executor.island(%control_598) wraps "tf.AssignAddVariableOp"(%arg21, %outputs_603) : (tensor<!tf_type.resource<tensor<8x1xf32>>>, tensor<*xf32>) -> ()
      %outputs_606, %control_607 = tf_executor.island(%control_594) wraps "tf.ReadVariableOp"(%arg20) : (tensor<!tf_type.resource<tensor<8x1xf32>>>) -> tensor<*xf32>
      %outputs_608, %control_609 = tf_executor.island wraps "tf.Mul"(%outputs_606, %outputs_584) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_610, %control_611 = tf_executor.island(%control_605) wraps "tf.ReadVariableOp"(%arg21) : (tensor<!tf_type.resource<tensor<8x1xf32>>>) -> tensor<*xf32>
      %outputs_612, %control_613 = tf_executor.island wraps "tf.Sqrt"(%outputs_610) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_614, %control_615 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-07> : tensor<f32>}> : () -> tensor<f32>
      %outputs_616, %control_617 = tf_executor.island wraps "tf.AddV2"(%outputs_612, %outputs_614) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_618, %control_619 = tf_executor.island wraps "tf.RealDiv"(%outputs_608, %outputs_616) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_620 = tf_executor.island(%control_87) wraps "tf.AssignSubVariableOp"(%arg8, %outputs_618) : (tensor<!tf_type.resource<tensor<8x1xf32>>>, tensor<*xf32>) -> ()
      %outputs_621, %control_622 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<*xf32>
      %outputs_623, %control_624 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_625, %control_626 = tf_executor.island wraps "tf.Cast"(%outputs_623) <{Truncate = false}> : (tensor<i32>) -> tensor<*xi64>
      %outputs_627, %control_628 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<i64>>>) -> tensor<*xi64>
      %outputs_629, %control_630 = tf_executor.island wraps "tf.AddV2"(%outputs_627, %outputs_625) : (tensor<*xi64>, tensor<*xi64>) -> tensor<*xi64>
      %outputs_631, %control_632 = tf_executor.island wraps "tf.Cast"(%outputs_629) <{Truncate = false}> : (tensor<*xi64>) -> tensor<*xf32>
      %outputs_633, %control_634 = tf_executor.island wraps "tf.Const"() <{value = dense<0.899999976> : tensor<f32>}> : () -> tensor<f32>
      %outputs_635, %control_636 = tf_executor.island wraps "tf.Pow"(%outputs_633, %outputs_631) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_637, %control_638 = tf_executor.island wraps "tf.Const"() <{value = dense<9.990000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_639, %control_640 = tf_executor.island wraps "tf.Pow"(%outputs_637, %outputs_631) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_641, %control_642 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_643, %control_644 = tf_executor.island wraps "tf.Sub"(%outputs_641, %outputs_639) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_645, %control_646 = tf_executor.island wraps "tf.Sqrt"(%outputs_643) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_647, %control_648 = tf_executor.island wraps "tf.Mul"(%outputs_621, %outputs_645) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_649, %control_650 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %outputs_651, %control_652 = tf_executor.island wraps "tf.Sub"(%outputs_649, %outputs_635) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_653, %control_654 = tf_executor.island wraps "tf.RealDiv"(%outputs_647, %outputs_651) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_655, %control_656 = tf_executor.island wraps "tf.ReadVariableOp"(%arg22) : (tensor<!tf_type.resource<tensor<1xf32>>>) -> tensor<*xf32>
      %outputs_657, %control_658 = tf_executor.island wraps "tf.Sub"(%outputs_274#5, %outputs_655) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_659, %control_660 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_661, %control_662 = tf_executor.island wraps "tf.Mul"(%outputs_657, %outputs_659) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_663 = tf_executor.island(%control_656) wraps "tf.AssignAddVariableOp"(%arg22, %outputs_661) : (tensor<!tf_type.resource<tensor<1xf32>>>, tensor<*xf32>) -> ()
      %outputs_664, %control_665 = tf_executor.island wraps "tf.Square"(%outputs_274#5) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_666, %control_667 = tf_executor.island wraps "tf.ReadVariableOp"(%arg23) : (tensor<!tf_type.resource<tensor<1xf32>>>) -> tensor<*xf32>
      %outputs_668, %control_669 = tf_executor.island wraps "tf.Sub"(%outputs_664, %outputs_666) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_670, %control_671 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_672, %control_673 = tf_executor.island wraps "tf.Mul"(%outputs_668, %outputs_670) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %control_674 = tf_executor.island(%control_667) wraps "tf.AssignAddVariableOp"(%arg23, %outputs_672) : (tensor<!tf_type.resource<tensor<1xf32>>>, tensor<*xf32>) -> ()
      %outputs_675, %control_676 = tf_executor.island(%control_663) wraps "tf.ReadVariableOp"(%arg22) : (tensor<!tf_type.resource<tensor<1xf32>>>) -> tensor<*xf32>
      %outputs_677, %control_678 = tf_executor.island wraps "tf.Mul"(%outputs_675, %outputs_653) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_679, %control_680 = tf_executor.island(%control_674) wraps "tf.ReadVariableOp"(%arg23) : (tensor<!tf_type.resource<tensor<1xf32>>>) -> tensor<*xf32>
      %outputs_681, %control_682 = tf_executor.island wraps "tf.Sqrt"(%outputs_679) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_683, %control_684 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-07> : tensor<f32>}> : () -> tensor<f32>
      %outputs_685, %control_686 = tf_executor.island wraps "tf.AddV2"(%outputs_681, %outputs_683) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_687, %control_688 = tf_executor.island wraps "tf.RealDiv"(%outputs_677, %outputs_685) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_689 = tf_executor.island(%control_91) wraps "tf.AssignSubVariableOp"(%arg9, %outputs_687) : (tensor<!tf_type.resource<tensor<1xf32>>>, tensor<*xf32>) -> ()
      %outputs_690, %control_691 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_692, %control_693 = tf_executor.island wraps "tf.Cast"(%outputs_690) <{Truncate = false}> : (tensor<i32>) -> tensor<*xi64>
      %outputs_694, %control_695 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<i64>>>) -> tensor<*xi64>
      %outputs_696, %control_697 = tf_executor.island wraps "tf.AddV2"(%outputs_694, %outputs_692) : (tensor<*xi64>, tensor<*xi64>) -> tensor<*xi64>
      %control_698 = tf_executor.island(%control_695, %control_283, %control_628, %control_352, %control_421, %control_490, %control_559) wraps "tf.AssignVariableOp"(%arg11, %outputs_696) <{validate_shape = true}> : (tensor<!tf_type.resource<tensor<i64>>>, tensor<*xi64>) -> ()
      %control_699 = tf_executor.island(%control_695, %control_698, %control_283, %control_628, %control_352, %control_421, %control_490, %control_559, %control_318, %control_329, %control_663, %control_674, %control_387, %control_398, %control_456, %control_467, %control_525, %control_536, %control_594, %control_605, %control_344, %control_413, %control_482, %control_551, %control_620, %control_689, %control_277, %control_404, %control_415, %control_473, %control_484, %control_542, %control_553, %control_611, %control_622, %control_680, %control_335, %control_346, %control_469, %control_538, %control_607, %control_676, %control_331, %control_400, %control_449, %control_460, %control_518, %control_529, %control_587, %control_598, %control_311, %control_656, %control_667, %control_322, %control_380, %control_391, %control_58, %control_69, %control_9, %control_11, %control_13, %control_15, %control_3, %control, %control_91, %control_87) wraps "tf.NoOp"() : () -> ()
      %outputs_700, %control_701 = tf_executor.island(%control_699) wraps "tf.Identity"(%outputs_102) : (tensor<*xf32>) -> tensor<*xf32>
      tf_executor.fetch %outputs_700, %control_695, %control_698, %control_283, %control_628, %control_352, %control_421, %control_490, %control_559, %control_318, %control_329, %control_663, %control_674, %control_387, %control_398, %control_456, %control_467, %control_525, %control_536, %control_594, %control_605, %control_344, %control_413, %control_482, %control_551, %control_620, %control_689, %control_277, %control_404, %control_415, %control_473, %control_484, %control_542, %control_553, %control_611, %control_622, %control_680, %control_335, %control_346, %control_469, %control_538, %control_607, %control_676, %control_331, %control_400, %control_449, %control_460, %control_518, %control_529, %control_587, %control_598, %control_311, %control_656, %control_667, %control_322, %control_380, %control_391, %control_58, %control_69, %control_9, %control_11, %control_13, %control_15, %control_3, %control, %control_91, %control_87 : tensor<*xf32>, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control
    }
    return %0 : tensor<*xf32>
  }
}
