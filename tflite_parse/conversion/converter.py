"""Runs TensorFlow's converter on the cured copy of a model."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from tflite_parse.conversion._tensorflow import lite, lite_convert, shorten, tf
from tflite_parse.conversion.cures import write_cured
from tflite_parse.conversion.saved_model import SavedModel


def _cause(error: Exception) -> str:
    """The converter's first complaint, without the graph that it prints around it."""
    messages = [each.error_message for each in getattr(error, "errors", ())] or [str(error)]
    return shorten(messages[0].strip().partition("\n")[0].rpartition(" error: ")[2])


def _advice(model: SavedModel, keys: Sequence[str]) -> str:
    if any(node.op == "Switch" for key in keys for node in model.signatures[key].flow.nodes):
        return "It has TensorFlow 1 branches or loops: export it with control flow v2"
    return "Export the model without that part, or from a newer TensorFlow"


def run_converter(
    model: SavedModel, keys: Sequence[str], is_cautious: bool, dynamic_range: bool = False
) -> bytes:
    """The converter's own exception, with its whole dump, is the cause of the ModelError."""
    with tempfile.TemporaryDirectory(prefix="tflite-parse-") as folder:
        write_cured(model, keys, Path(folder), is_cautious)
        # from_saved_model makes one of these too, after it has loaded the model for nothing.
        converter = lite.TFLiteSavedModelConverterV2(folder, {"serve"}, list(keys))
        sets = tf.lite.OpsSet
        converter.target_spec.supported_ops = [sets.TFLITE_BUILTINS, sets.SELECT_TF_OPS]
        converter.allow_custom_ops = True
        converter._experimental_allow_all_select_tf_ops = True  # which keeps all their attributes
        converter._experimental_lower_tensor_list_ops = False  # which fails, or slices wrongly
        converter.canonicalizing_inf_as_min_max_float = False
        if dynamic_range:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        try:
            return bytes(converter.convert())
        except (lite_convert.ConverterError, tf.errors.OpError, ValueError) as error:
            raise model.folder.error(
                f"TensorFlow's converter fails: {_cause(error)}. {_advice(model, keys)}; "
                "--verbose shows the converter's whole report"
            ) from error
