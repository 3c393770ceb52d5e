"""Our schema agrees with LiteRT's, and a model survives being read and written again."""

import inspect
import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from support import DATA, ROOT
from support.results import assert_same

import tflite_parse as tp
from tflite_parse.graph import writer
from tflite_parse.graph.draft import Draft
from tflite_parse.graph.flatbuffer import ENUMS, TABLES
from tflite_parse.graph.model_file import ModelFile

FARES = ROOT / "examples/fares.tflite"
TRIPS = list(tp.read_records(ROOT / "examples/trips.tfrecord"))


@pytest.mark.parametrize("table", TABLES)
def test_fields_have_literts_names_and_slots(table):
    for name, field in TABLES[table].items():
        if not name.startswith("slot_"):
            adder = getattr(schema, f"{table}Add{name.title().replace('_', '')}")
            assert re.search(r"Slot\((\d+),", inspect.getsource(adder))[1] == str(field.slot)


@pytest.mark.parametrize("enum", ENUMS)
def test_enums_have_literts_numbers(enum):
    assert ENUMS[enum]
    for number, name in ENUMS[enum].items():
        assert getattr(getattr(schema, enum), name) == number


def contents(file):
    def tensor(subgraph, index):
        found = file.tensor(subgraph, index)
        return found._replace(data=found.data and bytes(found.data), source=None)

    return [
        node._replace(
            inputs=[tensor(index, i) for i in node.inputs if i >= 0],
            outputs=[tensor(index, i) for i in node.outputs],
            source=None,
        )
        for index, graph in enumerate(file.subgraphs)
        for node in graph.nodes
    ]


@pytest.mark.parametrize("name", ["estimator_wide_deep", "keras_tabular"])
def test_a_model_is_written_as_it_was_read(name):
    file = ModelFile(DATA / "models" / name / "flex.tflite")
    again = ModelFile(writer.write_model(Draft.of(file)))
    assert contents(again) == contents(file)
    assert Draft.of(again).metadata == Draft.of(file).metadata


def test_data_past_the_flatbuffers_limit_follows_it(monkeypatch):
    monkeypatch.setattr(writer, "_MOST_INSIDE_BYTES", 0)
    content = writer.write_model(Draft.of(ModelFile(FARES)))
    assert all(buffer["offset"] % 16 == 0 for buffer in ModelFile(content).root["buffers"])
    assert not any(buffer["data"] for buffer in ModelFile(content).root["buffers"])
    assert_same(tp.Model(content)(TRIPS), tp.Model(FARES)(TRIPS))


def test_custom_options_that_lie_outside_the_flatbuffer():
    model = schema.ModelT.InitFromPackedBuf(FARES.read_bytes(), 0)
    node = next(n for n in model.subgraphs[0].operators if n.customOptions is not None)
    options, node.customOptions = np.array(node.customOptions).tobytes(), None
    node.largeCustomOptionsOffset, node.largeCustomOptionsSize = 2**16, len(options)
    content = writer._pack(model).ljust(2**16, b"\0") + options
    assert contents(ModelFile(content)) == contents(ModelFile(FARES))
    assert_same(tp.Model(content)(TRIPS), tp.Model(FARES)(TRIPS))
