"""The features that a signature parses, read from TensorFlow's graph."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from typing import NamedTuple

from tflite_parse._native.nodes import is_parsing_op
from tflite_parse._values import decode_text
from tflite_parse.conversion._tensorflow import op_registry, tf
from tflite_parse.conversion.flow import Flow, Node, Port
from tflite_parse.parsing.plans import Layout, Spec

_LAYOUTS = {"dense": Layout.DENSE, "sparse": Layout.SPARSE, "ragged": Layout.RAGGED}


class Place(enum.Enum):
    """Where in a record a feature is."""

    FEATURES = enum.auto()  # of an Example, or the context of a SequenceExample
    FEATURE_LISTS = enum.auto()
    LIST_CONTEXT = enum.auto()  # of an ExampleListWithContext
    LIST_EXAMPLES = enum.auto()


class Feature(NamedTuple):
    spec: Spec  # with no default
    place: Place
    values: list[Port]  # of each op that parses it


def _keys(flow: Flow, node: Node, group: str) -> list[bytes]:
    """Empty if the graph computes them."""
    ports = node.named_inputs().get(f"{group}_keys")
    if ports is None:
        return list(node.attr(f"{group}_keys").list.s)
    parts = [part for part in map(flow.constant, ports) if part is not None]
    return [key for part in parts for key in part] if len(parts) == len(ports) else []


def _read_specs(flow: Flow, node: Node) -> Iterator[tuple[Spec, Port]]:
    """All the ops name their parts by group: dense_keys, dense_shapes, dense_values and so on."""
    for output in op_registry.get(node.op).output_arg:
        group, _, part = output.name.rpartition("_")
        if part != "values":
            continue
        dtypes = node.attr(output.type_list_attr).list.type
        layout, in_list = _LAYOUTS[group.rpartition("_")[2]], group.startswith("feature_list")
        shapes = node.attr(f"{group}_shapes").list.shape if layout == Layout.DENSE else ()
        found = zip(_keys(flow, node, group), dtypes, node.outputs[output.name], strict=False)
        for index, (key, dtype, port) in enumerate(found):
            spec = Spec(decode_text(key), key, tf.as_dtype(dtype).name, layout, in_list)
            shape = tuple(each.size for each in shapes[index].dim) if index < len(shapes) else ()
            if shape[:1] == (-1,):
                spec, shape = spec._replace(layout=Layout.PADDED), shape[1:]
            yield spec._replace(shape=shape), port


def _list_places(flow: Flow) -> dict[Node, Place]:
    """The parsing nodes that read a part of an ExampleListWithContext."""
    fields = {b"context": Place.LIST_CONTEXT, b"examples": Place.LIST_EXAMPLES}
    ends = frozenset({"Shape", *(node.op for node in flow.nodes if is_parsing_op(node.op))})
    places: dict[Node, Place] = {}
    for node in flow.nodes:
        if node.op == "DecodeProtoV2":
            names = node.attr("field_names").list.s
            for name, port in zip(names, node.outputs["values"], strict=False):
                if name in fields:
                    places |= {reader: fields[name] for reader, _ in flow.downstream(port, ends)}
    return places


def find_features(flow: Flow) -> list[Feature]:
    """A feature that is parsed twice comes once, with its fixed shape if it has one."""
    list_places = _list_places(flow)
    features: dict[tuple[Place, bytes], Feature] = {}
    for node in flow.nodes:
        for spec, port in _read_specs(flow, node) if is_parsing_op(node.op) else ():
            place = Place.FEATURE_LISTS if spec.in_list else list_places.get(node, Place.FEATURES)
            feature = features.setdefault((place, spec.key), Feature(spec, place, []))
            feature.values.append(port)
            if spec.layout == Layout.DENSE:
                features[place, spec.key] = feature._replace(spec=spec)
    return sorted(features.values(), key=lambda feature: feature.spec.key)
