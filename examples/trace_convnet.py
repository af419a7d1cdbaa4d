"""Trace a small residual Keras network to `tf_executor` MLIR.

    python examples/trace_convnet.py examples/convnet.mlir

The weights become arguments of the function, so the file holds the network and no data.
"""

import sys
from pathlib import Path

import keras
import tensorflow as tf
from keras import layers

from saturate.formats import load


def normalized_convolution(x, filters, size=3, stride=1):
    x = layers.Conv2D(filters, size, stride, padding="same", use_bias=False)(x)
    return layers.BatchNormalization()(x)


def residual_block(x, filters, stride):
    y = layers.ReLU()(normalized_convolution(x, filters, stride=stride))
    y = normalized_convolution(y, filters)
    shortcut = x if stride == 1 else normalized_convolution(x, filters, 1, stride)
    return layers.ReLU()(layers.Add()([shortcut, y]))


def convnet():
    """A ResNet-14 for 32 by 32 colour images in ten classes."""
    image = keras.Input((32, 32, 3))
    x = layers.ReLU()(normalized_convolution(layers.Rescaling(1 / 255)(image), 16))
    for filters, stride in ((16, 1), (16, 1), (32, 2), (32, 1), (64, 2), (64, 1)):
        x = residual_block(x, filters, stride)
    x = layers.Dropout(0.2)(layers.GlobalAveragePooling2D()(x))
    return keras.Model(image, layers.Dense(10, activation="softmax")(x))


def trace(model):
    @tf.function
    def classify(image):
        return model(image, training=False)

    concrete = classify.get_concrete_function(tf.TensorSpec((1, 32, 32, 3)))
    return str(load(concrete).module)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(trace(convnet()))
