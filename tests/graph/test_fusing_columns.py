"""Feature columns that TensorFlow converts are fused, and answer and fail as they did unfused."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import spellings
from support.fusing import assert_same_outcome, both_ways, only_outputs

import tflite_parse as tp
from tflite_parse.graph.model_file import ModelFile
from tflite_parse.graph.optimizer import fusion_report

FAMILIES = [spellings.estimator_columns, spellings.idioms, spellings.keras_layers]
TEXTS = st.sampled_from([*spellings.WORDS, "", " The dog,  a c c ", "other", b"\xff\0"])
FLOATS = st.sampled_from([0.0, -0.0, 1.0, -1.0, 2.5, math.nan, math.inf]) | st.floats(
    -8, 8, width=32, allow_subnormal=False
)
IDS = st.integers(0, 5)
ODD_IDS = IDS | st.sampled_from([-1, -2, 6, 7, 2**31, 2**32 + 1, -(2**63), 2**63 - 1])
WEIGHTS = st.sampled_from([0.0, -1.0, 0.5, 2.0, math.nan])


@st.composite
def records(draw, ids):
    def some(values, dtype, most=5):
        return np.array(draw(st.lists(values, max_size=most)), dtype)

    paired = some(TEXTS, object)
    features = {
        **{key: draw(FLOATS) for key in ("f_one", "f_scaled")},
        **{key: some(ids, np.int64) for key in ("i_list", "i_padded", "i_ragged")},
        **{key: some(TEXTS, object) for key in ("s_list", "s_ragged")},
        "f_two": [draw(FLOATS), draw(FLOATS)],
        "i_one": draw(ids),
        "s_one": draw(TEXTS),
        "s_few": some(TEXTS, object, 1 + (ids is ODD_IDS)),
    }
    absent = draw(st.sets(st.sampled_from(sorted(features))))
    pair = {"s_paired": paired, "f_paired": np.array([draw(WEIGHTS) for _ in paired], np.float32)}
    return tp.encode_example({k: v for k, v in features.items() if k not in absent} | pair)


BATCHES = st.sampled_from([IDS, ODD_IDS]).flatmap(lambda ids: st.lists(records(ids), max_size=4))


def convert(tf, family, names, *arguments, quantize=None):
    if family is spellings.estimator_columns:
        return spellings.convert_estimator(
            tf, names or list(family(tf, *arguments)), *arguments, quantize
        )
    columns = family(tf, *arguments)
    return spellings.convert_functions(
        tf, {name: columns[name] for name in names or columns}, quantize
    )


@dataclasses.dataclass(repr=False)
class Columns:
    content: bytes
    models: dict


@pytest.fixture(scope="module", params=FAMILIES, ids=lambda family: family.__name__)
def every_column(request, tf):
    """For each column, the model of that one alone: unfused and fused."""
    content = convert(tf, request.param, None, 5, "mean")
    names = ModelFile(content).signatures[0].outputs
    return Columns(content, {name: both_ways(only_outputs(content, name)) for name in names})


def test_every_column_is_fused(every_column):
    content = every_column.content
    report = fusion_report(ModelFile(content))
    assert report
    assert [feature for feature in report if feature.stopped_at] == []
    assert [node.op for node in ModelFile(tp.optimize(content)).subgraphs[0].nodes] == [
        "TfliteParseFeatures"
    ]


@given(batch=BATCHES)
def test_each_column_agrees(every_column, batch):
    for name, models in every_column.models.items():
        assert_same_outcome(*models, batch, name)


@settings(max_examples=max(settings().max_examples // 25, 1))
@given(data=st.data())
def test_generated_models_agree(tf, data):
    family = data.draw(st.sampled_from(FAMILIES))
    arguments = (
        data.draw(st.sampled_from([200, 37, 1, 16])),
        data.draw(st.sampled_from(["sqrtn", "sum", "mean"])),
    )
    with tf.Graph().as_default() if family is spellings.estimator_columns else tf.init_scope():
        names = sorted(family(tf, *arguments))
    chosen = data.draw(st.lists(st.sampled_from(names), min_size=3, max_size=6, unique=True))
    quantize = data.draw(st.sampled_from(["dynamic", "float16", None]))
    models = both_ways(convert(tf, family, chosen, *arguments, quantize=quantize))
    for _ in range(10):
        assert_same_outcome(*models, data.draw(BATCHES))
