module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @__inference_predict_596(%arg0: tensor<1x16x32xf32> {tf._user_specified_name = "inputs"}, %arg1: tensor<!tf_type.resource<tensor<32x4x8xf32>>> {tf._user_specified_name = "resource"}, %arg2: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg3: tensor<!tf_type.resource<tensor<32x4x8xf32>>> {tf._user_specified_name = "resource"}, %arg4: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg5: tensor<!tf_type.resource<tensor<32x4x8xf32>>> {tf._user_specified_name = "resource"}, %arg6: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg7: tensor<!tf_type.resource<tensor<4x8x32xf32>>> {tf._user_specified_name = "resource"}, %arg8: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg9: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg10: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg11: tensor<!tf_type.resource<tensor<32x64xf32>>> {tf._user_specified_name = "resource"}, %arg12: tensor<!tf_type.resource<tensor<64xf32>>> {tf._user_specified_name = "resource"}, %arg13: tensor<!tf_type.resource<tensor<64x32xf32>>> {tf._user_specified_name = "resource"}, %arg14: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg15: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg16: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg17: tensor<!tf_type.resource<tensor<32x4x8xf32>>> {tf._user_specified_name = "resource"}, %arg18: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg19: tensor<!tf_type.resource<tensor<32x4x8xf32>>> {tf._user_specified_name = "resource"}, %arg20: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg21: tensor<!tf_type.resource<tensor<32x4x8xf32>>> {tf._user_specified_name = "resource"}, %arg22: tensor<!tf_type.resource<tensor<4x8xf32>>> {tf._user_specified_name = "resource"}, %arg23: tensor<!tf_type.resource<tensor<4x8x32xf32>>> {tf._user_specified_name = "resource"}, %arg24: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg25: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg26: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg27: tensor<!tf_type.resource<tensor<32x64xf32>>> {tf._user_specified_name = "resource"}, %arg28: tensor<!tf_type.resource<tensor<64xf32>>> {tf._user_specified_name = "resource"}, %arg29: tensor<!tf_type.resource<tensor<64x32xf32>>> {tf._user_specified_name = "resource"}, %arg30: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg31: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg32: tensor<!tf_type.resource<tensor<32xf32>>> {tf._user_specified_name = "resource"}, %arg33: tensor<!tf_type.resource<tensor<32x2xf32>>> {tf._user_specified_name = "resource"}, %arg34: tensor<!tf_type.resource<tensor<2xf32>>> {tf._user_specified_name = "resource"}) -> tensor<*xf32> attributes {tf._construction_context = "kEagerRuntime", tf.entry_function = {control_outputs = "", inputs = "inputs,arg1,arg2,arg3,arg4,arg5,arg6,arg7,arg8,arg9,arg10,arg11,arg12,arg13,arg14,arg15,arg16,arg17,arg18,arg19,arg20,arg21,arg22,arg23,arg24,arg25,arg26,arg27,arg28,arg29,arg30,arg31,arg32,arg33,arg34", outputs = "identity"}, tf.signature.is_stateful} {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island wraps "tf.ReadVariableOp"(%arg1) : (tensor<!tf_type.resource<tensor<32x4x8xf32>>>) -> tensor<*xf32>
      %outputs_0, %control_1 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_2, %control_3 = tf_executor.island wraps "tf.Reshape"(%outputs, %outputs_0) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_4, %control_5 = tf_executor.island wraps "tf.BatchMatMulV2"(%arg0, %outputs_2) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> : (tensor<1x16x32xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_6, %control_7 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> : () -> tensor<4xi32>
      %outputs_8, %control_9 = tf_executor.island wraps "tf.Reshape"(%outputs_4, %outputs_6) : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_10, %control_11 = tf_executor.island wraps "tf.ReadVariableOp"(%arg2) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_12, %control_13 = tf_executor.island wraps "tf.AddV2"(%outputs_8, %outputs_10) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_14, %control_15 = tf_executor.island wraps "tf.ReadVariableOp"(%arg3) : (tensor<!tf_type.resource<tensor<32x4x8xf32>>>) -> tensor<*xf32>
      %outputs_16, %control_17 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_18, %control_19 = tf_executor.island wraps "tf.Reshape"(%outputs_14, %outputs_16) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_20, %control_21 = tf_executor.island wraps "tf.BatchMatMulV2"(%arg0, %outputs_18) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> : (tensor<1x16x32xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_22, %control_23 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> : () -> tensor<4xi32>
      %outputs_24, %control_25 = tf_executor.island wraps "tf.Reshape"(%outputs_20, %outputs_22) : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_26, %control_27 = tf_executor.island wraps "tf.ReadVariableOp"(%arg4) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_28, %control_29 = tf_executor.island wraps "tf.AddV2"(%outputs_24, %outputs_26) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_30, %control_31 = tf_executor.island wraps "tf.ReadVariableOp"(%arg5) : (tensor<!tf_type.resource<tensor<32x4x8xf32>>>) -> tensor<*xf32>
      %outputs_32, %control_33 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_34, %control_35 = tf_executor.island wraps "tf.Reshape"(%outputs_30, %outputs_32) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_36, %control_37 = tf_executor.island wraps "tf.BatchMatMulV2"(%arg0, %outputs_34) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> : (tensor<1x16x32xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_38, %control_39 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> : () -> tensor<4xi32>
      %outputs_40, %control_41 = tf_executor.island wraps "tf.Reshape"(%outputs_36, %outputs_38) : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_42, %control_43 = tf_executor.island wraps "tf.ReadVariableOp"(%arg6) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_44, %control_45 = tf_executor.island wraps "tf.AddV2"(%outputs_40, %outputs_42) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_46, %control_47 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 4, 8]> : tensor<4xi32>}> : () -> tensor<4xi32>
      %outputs_48, %control_49 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_50, %control_51 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_52, %control_53 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_54, %control_55 = tf_executor.island wraps "tf.StridedSlice"(%outputs_46, %outputs_48, %outputs_50, %outputs_52) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
      %outputs_56, %control_57 = tf_executor.island wraps "tf.Einsum"(%outputs_12, %outputs_28) <{equation = "BTNH,BSNH->BNTS"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_58, %control_59 = tf_executor.island wraps "tf.Const"() <{value = dense<0.353553385> : tensor<f32>}> : () -> tensor<f32>
      %outputs_60, %control_61 = tf_executor.island wraps "tf.Mul"(%outputs_56, %outputs_58) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_62, %control_63 = tf_executor.island wraps "tf.Softmax"(%outputs_60) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_64, %control_65 = tf_executor.island wraps "tf.Einsum"(%outputs_62, %outputs_44) <{equation = "BNTS,BSNH->BTNH"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_66, %control_67 = tf_executor.island wraps "tf.ReadVariableOp"(%arg7) : (tensor<!tf_type.resource<tensor<4x8x32xf32>>>) -> tensor<*xf32>
      %outputs_68, %control_69 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 32]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_70, %control_71 = tf_executor.island wraps "tf.Reshape"(%outputs_64, %outputs_68) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_72, %control_73 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 32]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_74, %control_75 = tf_executor.island wraps "tf.Reshape"(%outputs_66, %outputs_72) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_76, %control_77 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_70, %outputs_74) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_78, %control_79 = tf_executor.island wraps "tf.ReadVariableOp"(%arg8) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_80, %control_81 = tf_executor.island wraps "tf.BiasAdd"(%outputs_76, %outputs_78) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_82, %control_83 = tf_executor.island wraps "tf.AddV2"(%arg0, %outputs_80) : (tensor<1x16x32xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_84, %control_85 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_86, %control_87 = tf_executor.island wraps "tf.Mean"(%outputs_82, %outputs_84) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_88, %control_89 = tf_executor.island wraps "tf.StopGradient"(%outputs_86) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_90, %control_91 = tf_executor.island wraps "tf.Sub"(%outputs_82, %outputs_88) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_92, %control_93 = tf_executor.island wraps "tf.Square"(%outputs_90) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_94, %control_95 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_96, %control_97 = tf_executor.island wraps "tf.Mean"(%outputs_92, %outputs_94) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_98, %control_99 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_100, %control_101 = tf_executor.island wraps "tf.Mean"(%outputs_90, %outputs_98) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_102, %control_103 = tf_executor.island wraps "tf.Square"(%outputs_100) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_104, %control_105 = tf_executor.island wraps "tf.Sub"(%outputs_96, %outputs_102) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_106, %control_107 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_108, %control_109 = tf_executor.island wraps "tf.Cast"(%outputs_106) <{Truncate = false}> : (tensor<i32>) -> tensor<*xf32>
      %outputs_110, %control_111 = tf_executor.island wraps "tf.Maximum"(%outputs_104, %outputs_108) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_112, %control_113 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_114, %control_115 = tf_executor.island wraps "tf.AddV2"(%outputs_110, %outputs_112) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_116, %control_117 = tf_executor.island wraps "tf.Rsqrt"(%outputs_114) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_118, %control_119 = tf_executor.island wraps "tf.ReadVariableOp"(%arg9) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_120, %control_121 = tf_executor.island wraps "tf.Mul"(%outputs_116, %outputs_118) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_122, %control_123 = tf_executor.island wraps "tf.Sub"(%outputs_82, %outputs_86) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_124, %control_125 = tf_executor.island wraps "tf.Mul"(%outputs_122, %outputs_120) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_126, %control_127 = tf_executor.island wraps "tf.ReadVariableOp"(%arg10) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_128, %control_129 = tf_executor.island wraps "tf.AddV2"(%outputs_124, %outputs_126) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_130, %control_131 = tf_executor.island wraps "tf.ReadVariableOp"(%arg11) : (tensor<!tf_type.resource<tensor<32x64xf32>>>) -> tensor<*xf32>
      %outputs_132, %control_133 = tf_executor.island wraps "tf.Const"() <{value = dense<[16, 32]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_134, %control_135 = tf_executor.island wraps "tf.Reshape"(%outputs_128, %outputs_132) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_136, %control_137 = tf_executor.island wraps "tf.MatMul"(%outputs_134, %outputs_130) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_138, %control_139 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 64]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_140, %control_141 = tf_executor.island wraps "tf.Reshape"(%outputs_136, %outputs_138) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_142, %control_143 = tf_executor.island wraps "tf.ReadVariableOp"(%arg12) : (tensor<!tf_type.resource<tensor<64xf32>>>) -> tensor<*xf32>
      %outputs_144, %control_145 = tf_executor.island wraps "tf.BiasAdd"(%outputs_140, %outputs_142) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_146, %control_147 = tf_executor.island wraps "tf.Const"() <{value = dense<5.000000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_148, %control_149 = tf_executor.island wraps "tf.Mul"(%outputs_146, %outputs_144) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_150, %control_151 = tf_executor.island wraps "tf.Neg"(%outputs_144) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_152, %control_153 = tf_executor.island wraps "tf.Const"() <{value = dense<0.707106769> : tensor<f32>}> : () -> tensor<f32>
      %outputs_154, %control_155 = tf_executor.island wraps "tf.Mul"(%outputs_150, %outputs_152) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_156, %control_157 = tf_executor.island wraps "tf.Erfc"(%outputs_154) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_158, %control_159 = tf_executor.island wraps "tf.Mul"(%outputs_148, %outputs_156) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_160, %control_161 = tf_executor.island wraps "tf.ReadVariableOp"(%arg13) : (tensor<!tf_type.resource<tensor<64x32xf32>>>) -> tensor<*xf32>
      %outputs_162, %control_163 = tf_executor.island wraps "tf.Const"() <{value = dense<[16, 64]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_164, %control_165 = tf_executor.island wraps "tf.Reshape"(%outputs_158, %outputs_162) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_166, %control_167 = tf_executor.island wraps "tf.MatMul"(%outputs_164, %outputs_160) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_168, %control_169 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 32]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_170, %control_171 = tf_executor.island wraps "tf.Reshape"(%outputs_166, %outputs_168) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_172, %control_173 = tf_executor.island wraps "tf.ReadVariableOp"(%arg14) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_174, %control_175 = tf_executor.island wraps "tf.BiasAdd"(%outputs_170, %outputs_172) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_176, %control_177 = tf_executor.island wraps "tf.AddV2"(%outputs_128, %outputs_174) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_178, %control_179 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_180, %control_181 = tf_executor.island wraps "tf.Mean"(%outputs_176, %outputs_178) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_182, %control_183 = tf_executor.island wraps "tf.StopGradient"(%outputs_180) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_184, %control_185 = tf_executor.island wraps "tf.Sub"(%outputs_176, %outputs_182) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_186, %control_187 = tf_executor.island wraps "tf.Square"(%outputs_184) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_188, %control_189 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_190, %control_191 = tf_executor.island wraps "tf.Mean"(%outputs_186, %outputs_188) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_192, %control_193 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_194, %control_195 = tf_executor.island wraps "tf.Mean"(%outputs_184, %outputs_192) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_196, %control_197 = tf_executor.island wraps "tf.Square"(%outputs_194) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_198, %control_199 = tf_executor.island wraps "tf.Sub"(%outputs_190, %outputs_196) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_200, %control_201 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_202, %control_203 = tf_executor.island wraps "tf.Cast"(%outputs_200) <{Truncate = false}> : (tensor<i32>) -> tensor<*xf32>
      %outputs_204, %control_205 = tf_executor.island wraps "tf.Maximum"(%outputs_198, %outputs_202) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_206, %control_207 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_208, %control_209 = tf_executor.island wraps "tf.AddV2"(%outputs_204, %outputs_206) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_210, %control_211 = tf_executor.island wraps "tf.Rsqrt"(%outputs_208) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_212, %control_213 = tf_executor.island wraps "tf.ReadVariableOp"(%arg15) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_214, %control_215 = tf_executor.island wraps "tf.Mul"(%outputs_210, %outputs_212) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_216, %control_217 = tf_executor.island wraps "tf.Sub"(%outputs_176, %outputs_180) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_218, %control_219 = tf_executor.island wraps "tf.Mul"(%outputs_216, %outputs_214) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_220, %control_221 = tf_executor.island wraps "tf.ReadVariableOp"(%arg16) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_222, %control_223 = tf_executor.island wraps "tf.AddV2"(%outputs_218, %outputs_220) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_224, %control_225 = tf_executor.island wraps "tf.ReadVariableOp"(%arg17) : (tensor<!tf_type.resource<tensor<32x4x8xf32>>>) -> tensor<*xf32>
      %outputs_226, %control_227 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_228, %control_229 = tf_executor.island wraps "tf.Reshape"(%outputs_224, %outputs_226) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_230, %control_231 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_222, %outputs_228) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_232, %control_233 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> : () -> tensor<4xi32>
      %outputs_234, %control_235 = tf_executor.island wraps "tf.Reshape"(%outputs_230, %outputs_232) : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_236, %control_237 = tf_executor.island wraps "tf.ReadVariableOp"(%arg18) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_238, %control_239 = tf_executor.island wraps "tf.AddV2"(%outputs_234, %outputs_236) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_240, %control_241 = tf_executor.island wraps "tf.ReadVariableOp"(%arg19) : (tensor<!tf_type.resource<tensor<32x4x8xf32>>>) -> tensor<*xf32>
      %outputs_242, %control_243 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_244, %control_245 = tf_executor.island wraps "tf.Reshape"(%outputs_240, %outputs_242) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_246, %control_247 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_222, %outputs_244) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_248, %control_249 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> : () -> tensor<4xi32>
      %outputs_250, %control_251 = tf_executor.island wraps "tf.Reshape"(%outputs_246, %outputs_248) : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_252, %control_253 = tf_executor.island wraps "tf.ReadVariableOp"(%arg20) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_254, %control_255 = tf_executor.island wraps "tf.AddV2"(%outputs_250, %outputs_252) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_256, %control_257 = tf_executor.island wraps "tf.ReadVariableOp"(%arg21) : (tensor<!tf_type.resource<tensor<32x4x8xf32>>>) -> tensor<*xf32>
      %outputs_258, %control_259 = tf_executor.island wraps "tf.Const"() <{value = dense<[32, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_260, %control_261 = tf_executor.island wraps "tf.Reshape"(%outputs_256, %outputs_258) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_262, %control_263 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_222, %outputs_260) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_264, %control_265 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 4, 8]> : tensor<4xi32>}> : () -> tensor<4xi32>
      %outputs_266, %control_267 = tf_executor.island wraps "tf.Reshape"(%outputs_262, %outputs_264) : (tensor<*xf32>, tensor<4xi32>) -> tensor<*xf32>
      %outputs_268, %control_269 = tf_executor.island wraps "tf.ReadVariableOp"(%arg22) : (tensor<!tf_type.resource<tensor<4x8xf32>>>) -> tensor<*xf32>
      %outputs_270, %control_271 = tf_executor.island wraps "tf.AddV2"(%outputs_266, %outputs_268) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_272, %control_273 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 4, 8]> : tensor<4xi32>}> : () -> tensor<4xi32>
      %outputs_274, %control_275 = tf_executor.island wraps "tf.Const"() <{value = dense<-1> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_276, %control_277 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_278, %control_279 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_280, %control_281 = tf_executor.island wraps "tf.StridedSlice"(%outputs_272, %outputs_274, %outputs_276, %outputs_278) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
      %outputs_282, %control_283 = tf_executor.island wraps "tf.Einsum"(%outputs_238, %outputs_254) <{equation = "BTNH,BSNH->BNTS"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_284, %control_285 = tf_executor.island wraps "tf.Const"() <{value = dense<0.353553385> : tensor<f32>}> : () -> tensor<f32>
      %outputs_286, %control_287 = tf_executor.island wraps "tf.Mul"(%outputs_282, %outputs_284) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_288, %control_289 = tf_executor.island wraps "tf.Softmax"(%outputs_286) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_290, %control_291 = tf_executor.island wraps "tf.Einsum"(%outputs_288, %outputs_270) <{equation = "BNTS,BSNH->BTNH"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_292, %control_293 = tf_executor.island wraps "tf.ReadVariableOp"(%arg23) : (tensor<!tf_type.resource<tensor<4x8x32xf32>>>) -> tensor<*xf32>
      %outputs_294, %control_295 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 16, 32]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_296, %control_297 = tf_executor.island wraps "tf.Reshape"(%outputs_290, %outputs_294) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_298, %control_299 = tf_executor.island wraps "tf.Const"() <{value = dense<[-1, 32]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_300, %control_301 = tf_executor.island wraps "tf.Reshape"(%outputs_292, %outputs_298) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_302, %control_303 = tf_executor.island wraps "tf.BatchMatMulV2"(%outputs_296, %outputs_300) <{adj_x = false, adj_y = false, grad_x = false, grad_y = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_304, %control_305 = tf_executor.island wraps "tf.ReadVariableOp"(%arg24) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_306, %control_307 = tf_executor.island wraps "tf.BiasAdd"(%outputs_302, %outputs_304) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_308, %control_309 = tf_executor.island wraps "tf.AddV2"(%outputs_222, %outputs_306) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_310, %control_311 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_312, %control_313 = tf_executor.island wraps "tf.Mean"(%outputs_308, %outputs_310) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_314, %control_315 = tf_executor.island wraps "tf.StopGradient"(%outputs_312) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_316, %control_317 = tf_executor.island wraps "tf.Sub"(%outputs_308, %outputs_314) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_318, %control_319 = tf_executor.island wraps "tf.Square"(%outputs_316) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_320, %control_321 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_322, %control_323 = tf_executor.island wraps "tf.Mean"(%outputs_318, %outputs_320) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_324, %control_325 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_326, %control_327 = tf_executor.island wraps "tf.Mean"(%outputs_316, %outputs_324) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_328, %control_329 = tf_executor.island wraps "tf.Square"(%outputs_326) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_330, %control_331 = tf_executor.island wraps "tf.Sub"(%outputs_322, %outputs_328) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_332, %control_333 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_334, %control_335 = tf_executor.island wraps "tf.Cast"(%outputs_332) <{Truncate = false}> : (tensor<i32>) -> tensor<*xf32>
      %outputs_336, %control_337 = tf_executor.island wraps "tf.Maximum"(%outputs_330, %outputs_334) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_338, %control_339 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_340, %control_341 = tf_executor.island wraps "tf.AddV2"(%outputs_336, %outputs_338) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_342, %control_343 = tf_executor.island wraps "tf.Rsqrt"(%outputs_340) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_344, %control_345 = tf_executor.island wraps "tf.ReadVariableOp"(%arg25) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_346, %control_347 = tf_executor.island wraps "tf.Mul"(%outputs_342, %outputs_344) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_348, %control_349 = tf_executor.island wraps "tf.Sub"(%outputs_308, %outputs_312) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_350, %control_351 = tf_executor.island wraps "tf.Mul"(%outputs_348, %outputs_346) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_352, %control_353 = tf_executor.island wraps "tf.ReadVariableOp"(%arg26) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_354, %control_355 = tf_executor.island wraps "tf.AddV2"(%outputs_350, %outputs_352) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_356, %control_357 = tf_executor.island wraps "tf.ReadVariableOp"(%arg27) : (tensor<!tf_type.resource<tensor<32x64xf32>>>) -> tensor<*xf32>
      %outputs_358, %control_359 = tf_executor.island wraps "tf.Const"() <{value = dense<[16, 32]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_360, %control_361 = tf_executor.island wraps "tf.Reshape"(%outputs_354, %outputs_358) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_362, %control_363 = tf_executor.island wraps "tf.MatMul"(%outputs_360, %outputs_356) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_364, %control_365 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 64]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_366, %control_367 = tf_executor.island wraps "tf.Reshape"(%outputs_362, %outputs_364) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_368, %control_369 = tf_executor.island wraps "tf.ReadVariableOp"(%arg28) : (tensor<!tf_type.resource<tensor<64xf32>>>) -> tensor<*xf32>
      %outputs_370, %control_371 = tf_executor.island wraps "tf.BiasAdd"(%outputs_366, %outputs_368) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_372, %control_373 = tf_executor.island wraps "tf.Const"() <{value = dense<5.000000e-01> : tensor<f32>}> : () -> tensor<f32>
      %outputs_374, %control_375 = tf_executor.island wraps "tf.Mul"(%outputs_372, %outputs_370) : (tensor<f32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_376, %control_377 = tf_executor.island wraps "tf.Neg"(%outputs_370) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_378, %control_379 = tf_executor.island wraps "tf.Const"() <{value = dense<0.707106769> : tensor<f32>}> : () -> tensor<f32>
      %outputs_380, %control_381 = tf_executor.island wraps "tf.Mul"(%outputs_376, %outputs_378) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_382, %control_383 = tf_executor.island wraps "tf.Erfc"(%outputs_380) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_384, %control_385 = tf_executor.island wraps "tf.Mul"(%outputs_374, %outputs_382) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_386, %control_387 = tf_executor.island wraps "tf.ReadVariableOp"(%arg29) : (tensor<!tf_type.resource<tensor<64x32xf32>>>) -> tensor<*xf32>
      %outputs_388, %control_389 = tf_executor.island wraps "tf.Const"() <{value = dense<[16, 64]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %outputs_390, %control_391 = tf_executor.island wraps "tf.Reshape"(%outputs_384, %outputs_388) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
      %outputs_392, %control_393 = tf_executor.island wraps "tf.MatMul"(%outputs_390, %outputs_386) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_394, %control_395 = tf_executor.island wraps "tf.Const"() <{value = dense<[1, 16, 32]> : tensor<3xi32>}> : () -> tensor<3xi32>
      %outputs_396, %control_397 = tf_executor.island wraps "tf.Reshape"(%outputs_392, %outputs_394) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
      %outputs_398, %control_399 = tf_executor.island wraps "tf.ReadVariableOp"(%arg30) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_400, %control_401 = tf_executor.island wraps "tf.BiasAdd"(%outputs_396, %outputs_398) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_402, %control_403 = tf_executor.island wraps "tf.AddV2"(%outputs_354, %outputs_400) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_404, %control_405 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_406, %control_407 = tf_executor.island wraps "tf.Mean"(%outputs_402, %outputs_404) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_408, %control_409 = tf_executor.island wraps "tf.StopGradient"(%outputs_406) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_410, %control_411 = tf_executor.island wraps "tf.Sub"(%outputs_402, %outputs_408) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_412, %control_413 = tf_executor.island wraps "tf.Square"(%outputs_410) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_414, %control_415 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_416, %control_417 = tf_executor.island wraps "tf.Mean"(%outputs_412, %outputs_414) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_418, %control_419 = tf_executor.island wraps "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
      %outputs_420, %control_421 = tf_executor.island wraps "tf.Mean"(%outputs_410, %outputs_418) <{keep_dims = true}> : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
      %outputs_422, %control_423 = tf_executor.island wraps "tf.Square"(%outputs_420) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_424, %control_425 = tf_executor.island wraps "tf.Sub"(%outputs_416, %outputs_422) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_426, %control_427 = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
      %outputs_428, %control_429 = tf_executor.island wraps "tf.Cast"(%outputs_426) <{Truncate = false}> : (tensor<i32>) -> tensor<*xf32>
      %outputs_430, %control_431 = tf_executor.island wraps "tf.Maximum"(%outputs_424, %outputs_428) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_432, %control_433 = tf_executor.island wraps "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> : () -> tensor<f32>
      %outputs_434, %control_435 = tf_executor.island wraps "tf.AddV2"(%outputs_430, %outputs_432) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %outputs_436, %control_437 = tf_executor.island wraps "tf.Rsqrt"(%outputs_434) : (tensor<*xf32>) -> tensor<*xf32>
      %outputs_438, %control_439 = tf_executor.island wraps "tf.ReadVariableOp"(%arg31) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_440, %control_441 = tf_executor.island wraps "tf.Mul"(%outputs_436, %outputs_438) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_442, %control_443 = tf_executor.island wraps "tf.Sub"(%outputs_402, %outputs_406) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_444, %control_445 = tf_executor.island wraps "tf.Mul"(%outputs_442, %outputs_440) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_446, %control_447 = tf_executor.island wraps "tf.ReadVariableOp"(%arg32) : (tensor<!tf_type.resource<tensor<32xf32>>>) -> tensor<*xf32>
      %outputs_448, %control_449 = tf_executor.island wraps "tf.AddV2"(%outputs_444, %outputs_446) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_450, %control_451 = tf_executor.island wraps "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %outputs_452, %control_453 = tf_executor.island wraps "tf.Mean"(%outputs_448, %outputs_450) <{keep_dims = false}> : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
      %outputs_454, %control_455 = tf_executor.island wraps "tf.ReadVariableOp"(%arg33) : (tensor<!tf_type.resource<tensor<32x2xf32>>>) -> tensor<*xf32>
      %outputs_456, %control_457 = tf_executor.island wraps "tf.MatMul"(%outputs_452, %outputs_454) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %outputs_458, %control_459 = tf_executor.island wraps "tf.ReadVariableOp"(%arg34) : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<*xf32>
      %outputs_460, %control_461 = tf_executor.island wraps "tf.BiasAdd"(%outputs_456, %outputs_458) <{data_format = "NHWC"}> : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %control_462 = tf_executor.island(%control_143, %control_131, %control_173, %control_161, %control_369, %control_357, %control_399, %control_387, %control_459, %control_455, %control_127, %control_119, %control_221, %control_213, %control_353, %control_345, %control_447, %control_439, %control_79, %control_67, %control_27, %control_15, %control_11, %control, %control_43, %control_31, %control_305, %control_293, %control_253, %control_241, %control_237, %control_225, %control_269, %control_257) wraps "tf.NoOp"() : () -> ()
      %outputs_463, %control_464 = tf_executor.island(%control_462) wraps "tf.Identity"(%outputs_460) : (tensor<*xf32>) -> tensor<*xf32>
      tf_executor.fetch %outputs_463, %control_143, %control_131, %control_173, %control_161, %control_369, %control_357, %control_399, %control_387, %control_459, %control_455, %control_127, %control_119, %control_221, %control_213, %control_353, %control_345, %control_447, %control_439, %control_79, %control_67, %control_27, %control_15, %control_11, %control, %control_43, %control_31, %control_305, %control_293, %control_253, %control_241, %control_237, %control_225, %control_269, %control_257 : tensor<*xf32>, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control, !tf_executor.control
    }
    return %0 : tensor<*xf32>
  }
}
