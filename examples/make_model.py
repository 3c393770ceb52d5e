"""Writes fares.tflite and trips.tfrecord. It needs TensorFlow; running them does not."""

import tempfile
from pathlib import Path

import tensorflow as tf

import tflite_parse as tp

HERE = Path(__file__).parent
TRIPS = [
    {"miles": 2.5, "passengers": 1, "extras": ["luggage"]},
    {"miles": 11.0, "passengers": 4, "extras": ["airport", "luggage"]},
    {"miles": 0.5},
]


class Fares(tf.Module):
    """A made-up tariff."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "examples")])
    def serve(self, examples):
        trips = tf.io.parse_example(
            examples,
            {
                "miles": tf.io.FixedLenFeature([], tf.float32),
                "passengers": tf.io.FixedLenFeature([], tf.int64, 1),
                "extras": tf.io.RaggedFeature(tf.string),
            },
        )
        extras = tf.cast(trips["extras"].row_lengths(), tf.float32)
        fare = 3.25 + 2.25 * trips["miles"] + 1.5 * extras
        return {"fare": fare, "per_person": fare / tf.cast(trips["passengers"], tf.float32)}


if __name__ == "__main__":
    model = Fares()
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(model, folder, signatures=model.serve)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.TFLITE_BUILTINS,
            tf.lite.OpsSet.SELECT_TF_OPS,
        ]
        (HERE / "fares.tflite").write_bytes(converter.convert())
    tp.write_records(HERE / "trips.tfrecord", map(tp.encode_example, TRIPS))
