"""Trace two small Keras networks, and a training step, to `tf_executor` MLIR.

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


def trace_training(model):
    optimizer, weights = keras.optimizers.Adam(), model.trainable_variables
    optimizer.build(weights)

    @tf.function
    def step(inputs, targets):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(inputs, training=True) - targets) ** 2)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return loss

    specs = (tf.TensorSpec((4, *shape[1:])) for shape in (model.input_shape, model.output_shape))
    return str(saturate.load(step.get_concrete_function(*specs)))


def regressor():
    hidden = [layers.Dense(8, "relu"), layers.BatchNormalization(), layers.Dense(1)]
    return keras.Sequential([keras.Input((4,)), *hidden])


if __name__ == "__main__":
    for network in (encoder, recurrent):
        Path(__file__).with_name(f"{network.__name__}.mlir").write_text(trace(network()))
    Path(__file__).parents[1].joinpath("training.mlir").write_text(trace_training(regressor()))
