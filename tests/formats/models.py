"""Small SavedModels of many kinds.

Each function writes one to a folder, and returns what its owner would do with it besides serving.
"""

from tests.formats.sessions import session, tf, v1, v1_graph

VECTOR = tf.TensorSpec([None, 3], name="x")
X = [[1.0, -2.0, 0.5], [0.25, 3.0, -1.0]]
WEIGHTS = [[0.5, -0.25, 0.125], [0.25, 0.5, -0.5], [-0.125, 0.25, 0.75]]


def wasteful(x):
    """`x`, by way of work that the default rules remove."""
    return tf.negative(tf.negative(tf.transpose(tf.transpose(tf.identity(x), [1, 0]), [1, 0])))


def vocabulary(folder):
    path = folder.with_name("mots français.txt")
    path.write_text("apple\npear\nfig\n")
    index = tf.lookup.TextFileIndex
    return tf.lookup.TextFileInitializer(
        str(path), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
    )


def trains_itself(folder):
    model = tf.Module()
    model.w, model.steps = tf.Variable(WEIGHTS, name="w"), tf.Variable(0, trainable=False)
    model.predict = tf.function(lambda x: tf.tanh(wasteful(x) @ model.w), input_signature=[VECTOR])

    @tf.function(input_signature=[VECTOR])
    def train(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(model.predict(x) ** 2)
        before = model.w.read_value()
        model.w.assign_sub(0.1 * tape.gradient(loss, model.w))
        model.steps.assign_add(1)
        return {"loss": loss, "change": model.w - before}

    model.train = train
    tf.saved_model.save(model, folder, {"serving_default": model.predict, "train": train})
    return lambda loaded: [loaded.train(X), loaded.predict(X), loaded.steps.numpy()]


def custom_gradients(folder):
    model = tf.Module()
    model.w = tf.Variable(WEIGHTS, name="w")

    @tf.custom_gradient
    def steep(x):
        only_for_the_gradient = tf.exp(tf.negative(tf.negative(x)))
        return tf.identity(x), lambda dy: dy * only_for_the_gradient

    @tf.function(input_signature=[VECTOR])
    def predict(x):
        y = wasteful(x) @ model.w
        return steep(y) + tf.stop_gradient(y) * y

    tf.saved_model.save(model, folder, predict)


def control_flow(folder):
    model = tf.Module()
    model.w, model.calls = tf.Variable(WEIGHTS, name="w"), tf.Variable(0, trainable=False)

    @tf.function(input_signature=[VECTOR, tf.TensorSpec([], tf.int32, "n")], autograph=False)
    def predict(x, n):
        def step(i, h, states):
            h = tf.cond(i > 0, lambda: tf.tanh(wasteful(h) @ w), lambda: h * 1.0)
            return i + 1, h, states.write(i, h)

        tf.cond(n > 0, lambda: model.calls.assign_add(1), lambda: model.calls.assign_sub(1))
        w = model.w.read_value()
        start = 0, x, tf.TensorArray(tf.float32, n + 1)
        _, h, states = tf.while_loop(lambda i, *_: i <= n, step, start)
        chosen = tf.switch_case(n, [lambda: h, lambda: h @ model.w, lambda: -h])
        return {"states": states.stack(), "chosen": chosen, "calls": model.calls.read_value()}

    tf.saved_model.save(model, folder, predict)


def tables_and_assets(folder):
    model = tf.Module()
    model.words = tf.lookup.StaticVocabularyTable(vocabulary(folder), num_oov_buckets=1)
    model.counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    model.counts.insert(["fig"], tf.constant([7], tf.int64))
    model.embedding = tf.Variable(WEIGHTS + X, name="embedding")
    model.file = tf.saved_model.Asset(folder.with_name("mots français.txt"))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def predict(words):
        seen = model.counts.lookup(words)
        model.counts.insert(words, seen + 1)
        vectors = wasteful(tf.gather(model.embedding, model.words.lookup(words)))
        return {"seen": seen, "vectors": vectors, "text": tf.io.read_file(model.file)}

    tf.saved_model.save(model, folder, predict)


def structured_calls(folder):
    model = tf.Module()
    model.offset = tf.constant(X)
    model.generator = tf.random.Generator.from_seed(1)

    @tf.function
    def apply(inputs, training=False):
        y = wasteful(inputs["x"]) + model.offset
        noise = model.generator.normal([3]) if training else 0.0
        return y + noise, {"same": inputs["x"], "twice": (y, y), "ragged": inputs["r"] * 2}

    inputs = {"x": tf.constant(X), "r": tf.ragged.constant([[1, 2], [3]])}
    for training in (False, True):
        apply.get_concrete_function(inputs, training)
    model.apply = apply
    tf.saved_model.save(model, folder)
    return lambda loaded: [loaded.apply(inputs, training) for training in (False, True, True)]


def save_v1(folder, inputs, outputs, main_op=None):
    def described(tensors):
        return {key: v1.saved_model.build_tensor_info(value) for key, value in tensors.items()}

    signature = v1.saved_model.build_signature_def(described(inputs), described(outputs))
    builder = v1.saved_model.Builder(str(folder))
    with v1.Session() as opened:
        opened.run(v1.global_variables_initializer())
        builder.add_meta_graph_and_variables(
            opened,
            ["serve"],
            {"serving_default": signature},
            v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
            main_op=main_op,
        )
    builder.save()


def in_v1_session(use):
    """`use` gets a session on the model, and may add to its graph."""

    def load_and_use(folder):
        v1.disable_control_flow_v2()
        try:
            with session() as opened, opened.graph.as_default():
                v1.saved_model.load(opened, ["serve"], str(folder))
                return use(opened)
        finally:
            v1.enable_control_flow_v2()

    return load_and_use


def v1_training(folder):
    with v1_graph():
        x = v1.placeholder(tf.float32, [None, 3], "x")
        rate = v1.placeholder_with_default(0.1, [], "rate")
        w = v1.Variable(WEIGHTS, name="w", use_resource=False)
        b = v1.Variable(X[0], name="b", use_resource=True)
        y = tf.identity(tf.tanh(wasteful(x) @ w + b), "y")
        step = v1.train.get_or_create_global_step()
        v1.train.AdamOptimizer(rate).minimize(tf.reduce_sum(y * y), step, name="train")
        save_v1(folder, {"x": x}, {"y": y})

    def use(opened):
        (train,) = v1.get_collection(v1.GraphKeys.TRAIN_OP)
        for feeds in ({}, {"rate:0": 0.5}):
            opened.run(train, {"x:0": X, **feeds})
        trained = opened.run(v1.global_variables())
        checkpoint = v1.train.Saver().save(opened, str(folder.with_name("trained")))
        opened.run("init")
        fresh = opened.run(v1.global_variables())
        v1.train.Saver().restore(opened, checkpoint)
        return trained, fresh, opened.run("y:0", {"x:0": X})

    return in_v1_session(use)


def v1_control_flow(folder):
    with v1_graph():
        x = v1.placeholder(tf.float32, [None, 3], "x")
        w = v1.Variable(WEIGHTS, name="w", use_resource=True)

        def step(i, h):
            return i + 1, v1.cond(i > 0, lambda: tf.tanh(wasteful(h) @ w), lambda: h * 1.0)

        _, h = v1.while_loop(lambda i, _: i < 3, step, (0, wasteful(x)))
        y = v1.cond(x[0, 0] > 0, lambda: wasteful(h) @ w, lambda: -h)
        y = v1.cond(x[0, 1] > 0, lambda: wasteful(y) * y, lambda: y)
        save_v1(folder, {"x": x}, {"y": tf.identity(y, "y")})

    def use(opened):
        y = opened.graph.get_tensor_by_name("y:0")
        gradients = tf.gradients(y, v1.trainable_variables())
        return [opened.run(gradients, {"x:0": x}) for x in (X, [[-1.0, 2.0, 1.0]])]

    return in_v1_session(use)


def v1_tables(folder):
    with v1_graph():
        words = v1.placeholder(tf.string, [None], "words")
        table = v1.lookup.StaticHashTable(vocabulary(folder), -1)
        shards = v1.fixed_size_partitioner(2)
        start = tf.constant(WEIGHTS + X)
        embedding = v1.get_variable("embedding", initializer=start, partitioner=shards)
        vectors = wasteful(v1.nn.embedding_lookup(embedding, table.lookup(words) + 1))
        save_v1(folder, {"words": words}, {"vectors": vectors}, v1.tables_initializer())


TF2 = [trains_itself, custom_gradients, control_flow, tables_and_assets, structured_calls]
TF1 = [v1_training, v1_control_flow, v1_tables]
