"""Trace two small Keras networks to the `tf_executor` MLIR files beside this script.

python examples/experiment/trace_programs.py
"""

from pathlib import Path

import keras
import tensorflow as tf
from keras import layers

import saturate


def encoder():
    """Two Transformer blocks over 16 embedded tokens."""
    x = tokens = keras.Input((16, 32))
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 8)(x, x))
        hidden = layers.Dense(64, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(32)(hidden))
    return keras.Model(tokens, layers.Dense(2)(layers.GlobalAveragePooling1D()(x)))


def recurrent():
    """A convolution in time, then a GRU, which becomes a loop."""
    series = keras.Input((24, 8))
    x = layers.BatchNormalization()(layers.Conv1D(16, 3, activation="relu")(series))
    return keras.Model(series, layers.Dense(1)(layers.GRU(16)(x)))


def trace(model):
    @tf.function
    def predict(inputs):
        return model(inputs, training=False)

    concrete = predict.get_concrete_function(tf.TensorSpec((1, *model.input_shape[1:])))
    return str(saturate.load(concrete))


if __name__ == "__main__":
    for network in (encoder, recurrent):
        Path(__file__).with_name(f"{network.__name__}.mlir").write_text(trace(network()))
