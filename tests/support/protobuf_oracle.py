"""What a record means according to the protobuf library."""

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto

# Maps are spelled as repeated entries, since upb alone drops an entry that has an unknown field.
_MESSAGES = {
    "Strings": [("repeated", "bytes", "values")],
    "Floats": [("repeated", "fixed32", "values")],  # to keep their bits
    "Ints": [("repeated", "int64", "values")],
    "Feature": [
        ("oneof", "Strings", "string"),
        ("oneof", "Floats", "float32"),
        ("oneof", "Ints", "int64"),
    ],
    "Steps": [("repeated", "Feature", "steps")],
    "FeatureEntry": [("", "bytes", "key"), ("", "Feature", "value")],
    "ListEntry": [("", "bytes", "key"), ("", "Steps", "value")],
    "Features": [("repeated", "FeatureEntry", "entries")],
    "Lists": [("repeated", "ListEntry", "entries")],
    "Example": [("", "Features", "features")],
    "SequenceExample": [("", "Features", "features"), ("", "Lists", "lists")],
    # The same, with values left unread.
    "ShallowEntry": [("", "bytes", "key")],
    "ShallowMap": [("repeated", "ShallowEntry", "entries")],
    "ShallowExample": [("", "ShallowMap", "features")],
    "ShallowSequenceExample": [("", "ShallowMap", "features"), ("", "ShallowMap", "lists")],
}


def _message_classes():
    file = descriptor_pb2.FileDescriptorProto(name="oracle.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, (label, kind, field_name) in enumerate(fields, 1):
            field = message.field.add(name=field_name, number=number)
            field.label = _Field.LABEL_REPEATED if label == "repeated" else _Field.LABEL_OPTIONAL
            if kind in _MESSAGES:
                field.type, field.type_name = _Field.TYPE_MESSAGE, kind
            else:
                field.type = getattr(_Field, f"TYPE_{kind.upper()}")
            if label == "oneof":
                field.oneof_index = 0
        if name == "Feature":
            message.oneof_decl.add(name="kind")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    names = ("Example", "SequenceExample", "ShallowExample", "ShallowSequenceExample")
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in names]


_CLASSES = _message_classes()


def _values(feature):
    kind = feature.WhichOneof("kind")
    if kind is None:
        return None
    values = list(getattr(feature, kind).values)
    if kind == "float32":
        return np.array(values, np.uint32).view(np.float32)
    return np.array(values, object if kind == "string" else kind)


def read(record, is_sequence):
    """The features and the feature lists. Raises DecodeError for a damaged record."""
    message = _CLASSES[is_sequence].FromString(record)
    features = {entry.key: _values(entry.value) for entry in message.features.entries}
    lists = message.lists.entries if is_sequence else []
    return features, {entry.key: list(map(_values, entry.value.steps)) for entry in lists}


def list_keys(record, is_sequence):
    """(whether it is a list, its key) for each entry. Raises for damage outside the values."""
    message = _CLASSES[2 + is_sequence].FromString(record)
    maps = [message.features, message.lists] if is_sequence else [message.features]
    return [(bool(is_list), entry.key) for is_list, m in enumerate(maps) for entry in m.entries]
