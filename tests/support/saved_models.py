"""Small SavedModels, written on the spot."""


def save(tf, folder, features, body, shape=(None,), others=None, **tracked):
    """`body` gets the parsed features. `others` are further signatures: (features, body) by key."""

    def signature(features, body):
        return tf.function(
            lambda records: body(tf.io.parse_example(records, features)),
            input_signature=[tf.TensorSpec(shape, tf.string, "examples")],
            autograph=False,
        )

    module = tf.Module()
    module.tracked = tracked
    pairs = {"serving_default": (features, body), **(others or {})}
    signatures = {key: signature(*pair) for key, pair in pairs.items()}
    tf.saved_model.save(module, str(folder), signatures=signatures)
    return folder


def number(tf, shape=()):
    return {"x": tf.io.FixedLenFeature(shape, tf.float32)}


def save_vocabulary_model(tf, folder):
    """Looks `word` up in an asset: 0 for "red", 1 for "green", -1 otherwise."""
    vocabulary = folder.with_name("colours.txt")
    vocabulary.write_text("red\ngreen\n")
    index = tf.lookup.TextFileIndex
    table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(
            str(vocabulary), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
        ),
        -1,
    )
    features = {"word": tf.io.FixedLenFeature([], tf.string, "none")}
    return save(tf, folder, features, lambda p: {"id": table.lookup(p["word"])}, table=table)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
