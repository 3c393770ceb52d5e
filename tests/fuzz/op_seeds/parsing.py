import numpy as np

from op_seeds import I64, INTS, STRING, text


def calls():
    record = np.array(
        bytes.fromhex("0a0c0a0a0a017812051a030a0101120e0a0c0a017912070a051a030a0102"), object
    )
    records, none, x, y, z = record.reshape(1), text(), text(b"x"), text(b"y"), text(b"z")
    sparse, dense, lists = [I64] * 3, ("int64", (-1, 1)), ("int64", (-1, -1, 1))
    keys = {"context_dense_keys": ["x"], "feature_list_dense_keys": ["y"]}
    counts = {"Ncontext_dense": 1, "Nfeature_list_sparse": 1}
    yield (
        "ParseExample",
        {"Nsparse": 1, "Ndense": 1},
        [records, none, y, x, INTS[:1]],
        [*sparse, dense],
    )
    yield (
        "ParseExampleV2",
        {"num_sparse": 1},
        [records, none, y, x, z, INTS[:1]],
        [*sparse, dense, STRING, I64],
    )
    yield (
        "ParseSingleExample",
        {"sparse_keys": ["y"], "dense_keys": ["x"]},
        [record, INTS[:1]],
        [*sparse, I64],
    )
    yield "ParseSequenceExample", keys, [records, none, INTS[:1]], [dense, lists, I64]
    inputs = [records, none, none, x, none, z, y, x, np.array([True]), INTS[:1]]
    yield "ParseSequenceExampleV2", {}, inputs, [dense, *sparse, lists, I64, *sparse]
    yield "ParseSingleSequenceExample", counts, [record, y, x, y, INTS[:1], x], [I64, *sparse]
