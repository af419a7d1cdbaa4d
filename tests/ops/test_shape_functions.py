"""The shape functions of ops that have no kernel here give the shapes that TensorFlow computes."""

import numpy as np

from saturate.analysis.shapes import infer_facts
from saturate.ir.reader import parse_module
from saturate.ops.table import BUILTIN


def results(tf, image):
    """For an image of 2x8x12x4."""
    weights, volume, rows = tf.ones((3, 3, 4, 5)), image[..., None], image[0, 0]
    with tf.GradientTape() as tape:
        tape.watch([image, weights])
        layers = [
            tf.nn.conv2d(image, weights, 2, "VALID"),
            tf.nn.depthwise_conv2d(image, weights, [1, 1, 1, 1], "SAME"),
            tf.nn.max_pool2d(image, 2, 2, "SAME"),
            tf.nn.avg_pool2d(image, 3, 2, "VALID"),
            tf.compat.v1.nn.fused_batch_norm(image, rows[0], rows[1])[0],
        ]
    return [
        *tape.gradient(layers, [image, weights]),
        tf.nn.conv3d(volume, tf.ones((2, 3, 2, 1, 3)), [1, 2, 1, 1, 1], "VALID"),
        tf.nn.conv3d_transpose(volume, tf.ones((1, 1, 1, 3, 1)), (2, 8, 12, 4, 3), 1),
        tf.nn.max_pool3d(volume, 2, 2, "VALID"),
        tf.nn.depth_to_space(image, 2),
        tf.nn.space_to_depth(image, 4),
        tf.space_to_batch_nd(image, [3, 2], [[1, 0], [0, 2]]),
        tf.batch_to_space(image, [2, 1], [[1, 2], [0, 3]]),
        tf.raw_ops.ResizeArea(images=image, size=[5, 7]),
        tf.raw_ops.ResizeBilinear(images=image, size=[16, 3]),
        tf.raw_ops.LinSpace(start=rows[0, 0], stop=1.0, num=7),
        tf.raw_ops.MatrixDiag(diagonal=rows),
        *tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=rows, labels=rows[:1]),
        tf.math.unsorted_segment_max(rows, [0] * 12, 3),
        tf.math.reduce_euclidean_norm(image, [1, -1]),
        tf.roll(image, 1, 2),
        tf.random.normal(tf.shape(rows)),
    ]


def test_shapes_are_those_of_the_results(tf):
    image = tf.constant(np.ones((2, 8, 12, 4), np.float32))
    traced = tf.function(lambda x: results(tf, x)).get_concrete_function(image)
    module = parse_module(tf.mlir.experimental.convert_function(traced, pass_pipeline=""))
    (function,) = module.functions.values()
    facts = infer_facts(module, BUILTIN)
    inferred = [facts[value].type.shape for value in function.body.ops[-1].operands]
    assert inferred == [tuple(result.shape) for result in traced(image)]
