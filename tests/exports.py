"""The steps of an export pipeline, done by TensorFlow: saving, freezing and Grappler."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.grappler import tf_optimizer

import saturate
from saturate.formats.protobuf.interface import traced_results, unconsumed
from saturate.formats.protobuf.origin import Origin
from saturate.formats.protobuf.topology import Topology

v1 = tf.compat.v1


def convnet(side=12):
    x = keras.Input((side, side, 3))
    y = layers.ReLU(6)(layers.BatchNormalization()(layers.Conv2D(4, 3, padding="same")(x)))
    z = layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same")(y))
    y = layers.MaxPool2D()(y + keras.activations.silu(z))
    return keras.Model(x, layers.Dense(5, "softmax")(layers.GlobalAvgPool2D()(y)))


def u_net(side=64):
    def block(y, width):
        for _ in range(2):
            y = layers.Conv2D(width, 3, padding="same")(y)
            y = layers.ReLU()(layers.BatchNormalization()(y))
        return y

    y = x = keras.Input((side, side, 3))
    skips = []
    for width in (16, 32, 64):
        skips.append(block(y, width))
        y = layers.MaxPool2D()(skips[-1])
    for skip in reversed(skips):
        y = layers.Conv2DTranspose(skip.shape[-1], 2, strides=2)(block(y, 2 * skip.shape[-1]))
        y = layers.Concatenate()([y, skip])
    return keras.Model(x, layers.Conv2D(2, 1, activation="softmax")(block(y, 16)))


def _encoded(y, blocks, heads, causal=False):
    width = y.shape[-1]
    for _ in range(blocks):
        attention = layers.MultiHeadAttention(heads, width // heads)
        y = layers.LayerNormalization()(y + attention(y, y, use_causal_mask=causal))
        y = layers.LayerNormalization()(y + layers.Dense(width)(layers.Dense(4 * width, "gelu")(y)))
    return y


def text_encoder(blocks=6, width=128, causal=False):
    x = keras.Input((None,), dtype="int32")
    y = _encoded(layers.Embedding(1000, width)(x), blocks, 4, causal)
    return keras.Model(x, layers.Dense(3)(layers.GlobalAvgPool1D()(y)))


def vision_transformer(blocks=6, width=192):
    x = keras.Input((96, 96, 3))
    y = layers.Reshape((36, width))(layers.Conv2D(width, 16, 16)(layers.Rescaling(1 / 255)(x)))
    return keras.Model(x, layers.Dense(10)(_encoded(y, blocks, 3)[:, 0]))


def lstm(steps=None, width=64):
    x = keras.Input((steps, 8))
    y = layers.LSTM(width)(layers.LSTM(width, return_sequences=True)(x))
    return keras.Model(x, layers.Dense(3, "softmax")(layers.BatchNormalization()(y)))


def bidirectional_gru(steps=20, width=64):
    x = keras.Input((steps,), dtype="int32")
    y = layers.Embedding(1000, width, mask_zero=True)(x)
    return keras.Model(x, layers.Dense(1, "sigmoid")(layers.Bidirectional(layers.GRU(width))(y)))


def example_input(model, batch=2, seed=0):
    random, (x,) = np.random.default_rng(seed), model.inputs
    shape = [batch, *(dim or 7 for dim in x.shape[1:])]
    values = random.integers(0, 50, shape) if "int" in x.dtype else random.normal(size=shape)
    return values.astype(x.dtype)


def trained(make):
    """A model with weights like those after training: none is all zeros or all ones."""
    keras.utils.set_random_seed(0)
    model, random = make(), np.random.default_rng(0)
    for weight in model.trainable_weights:
        if len(weight.shape) == 1 or not weight.numpy().any():
            weight.assign(weight + random.uniform(-0.1, 0.1, weight.shape))
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(example_input(model, 8), training=True)  # without true statistics the signal dies out
    return model


def traced_inference(model):
    """As MLIR. The weights are arguments, so it holds no data."""
    x = example_input(model)
    spec = tf.TensorSpec((None, *x.shape[1:]), x.dtype)
    return str(saturate.load(tf.function(lambda x: model(x)).get_concrete_function(spec)))


def traced_training(model, optimizer):
    """One step of it, as MLIR."""
    optimizer, weights = keras.optimizers.get(optimizer), model.trainable_variables
    optimizer.build(weights)

    @tf.function
    def step(x, labels):
        with tf.GradientTape() as tape:
            losses = keras.losses.sparse_categorical_crossentropy(labels, model(x, training=True))
            loss = tf.reduce_mean(losses)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return loss

    x = example_input(model)
    specs = tf.TensorSpec(x.shape, x.dtype), tf.TensorSpec(x.shape[:1], tf.int32)
    return str(saturate.load(step.get_concrete_function(*specs)))


def save(model, folder):
    (x,) = model.inputs
    spec = tf.TensorSpec(x.shape, x.dtype, "x")
    model.export(str(folder), verbose=False, input_signature=[spec])


def freeze(folder, **how):
    """The frozen graph of a SavedModel. Its input is `x`, and its output `Identity`."""
    loaded = tf.saved_model.load(str(folder))
    frozen = convert_variables_to_constants_v2(loaded.signatures["serving_default"], **how)
    return frozen.graph.as_graph_def()


def outputs_of(graph_def):
    """Of a traced function, or of a frozen one."""
    topology = Topology(graph_def.node, Origin(graph_def).signatures)
    return traced_results(topology, unconsumed(topology)) or ["Identity"]


def grappler(graph_def, remaps=False, outputs=("Identity",)):
    """What Grappler's default passes make of a graph; with `remaps`, also its fusions for a CPU."""
    with tf.Graph().as_default() as graph:
        with tf.device("/cpu:0" if remaps else None):
            tf.import_graph_def(graph_def, name="")
        meta_graph = v1.train.export_meta_graph(graph=graph)
    meta_graph.collection_def["train_op"].node_list.value.extend(outputs)
    config = v1.ConfigProto()
    options = config.graph_options.rewrite_options
    options.min_graph_nodes, options.remapping = -1, options.ON if remaps else options.OFF
    return tf_optimizer.OptimizeGraph(config, meta_graph)
