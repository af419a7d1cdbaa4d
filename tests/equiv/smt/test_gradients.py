"""Equal values are not enough for a proof."""

import saturate


def test_the_order_of_a_float_maximum_decides_its_gradient():
    def program(operands):
        return saturate.parse(f"""
        func.func @main(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {{
          %0 = "tf.Maximum"({operands}) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
          return %0 : tensor<2xf32>
        }}""")

    a, b = program("%a, %b"), program("%b, %a")
    assert saturate.equivalent(a, b, time_limit=2).status != "equivalent"
    assert saturate.equivalent(a, b, assume=["no_gradients"]).status == "equivalent"
