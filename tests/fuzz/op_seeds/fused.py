import numpy as np

import tflite_parse as tp
from op_seeds import FLOATS, INTS, WORDS, text

RECORDS = text(tp.encode_example({"x": [0.5, 2], "i": [0, 2, -1], "s": ["ab Cd!", "ef"]}), b"")
SEQUENCES = text(tp.encode_sequence_example({}, {"i": [[1, 2], [0, 1]]}), b"")
# Inputs 1 to 5.
TABLES = [FLOATS, FLOATS.astype(np.float16), FLOATS.astype(np.int8), WORDS, INTS]
SCALES = np.ones(3, np.float32)
IDS = [["list", b"i", b"int64"], ["constant", 0, [0], 1], ["less_equal", 1, 0], ["filter", 0, 2]]
WEIGHTED = [*IDS, ["fill", 3, [1]], ["to_float", 4]]
NUMBERS = [["dense", b"x", b"float32", 2, [0.0, 1.0]]]
STRINGS = [["list", b"s", b"string"]]

# Steps, of which the last is the output, then that output's type and width.
PROGRAMS = [
    ([*IDS, ["bag", 3, 1, 6, 0, 1], ["bag", 3, 2, 6, 0, 2], ["concat", 4, 5]], "float32", 4),
    ([*WEIGHTED, ["bag", 4, 5, 3, 6, 0, 0]], "float32", 2),
    ([*WEIGHTED, ["multi_hot", 4, 5, 3, 0]], "float32", 3),
    ([*IDS, ["check", 3, 0, 2], ["gather", 4, 1, 6, 0], ["sum", 5]], "float32", 2),
    ([*IDS, ["one_hot", 3, 3], ["largest", 4], ["slice", 5, 1, 3]], "float32", 2),
    ([*IDS, ["at_most", 3, 2], ["pad", 4, [7], 2], ["repeat", 5, 1, 2]], "int32", 4),
    (
        [*IDS, ["length", 3], ["spread", 4, 0], ["position", 0], ["floor_mod", 6, 5], ["sum", 7]],
        "int64",
        1,
    ),
    (
        [*IDS, ["align", 0, 0], ["cross", 9, 1, 3, 4], ["decimal", 5], ["hash", 6, 3], ["sum", 7]],
        "bool",
        1,
    ),
    (
        [*NUMBERS, ["log", 0], ["less", 0, 1], ["select", 2, 0, 1], ["buckets", 3, [1.5]]],
        "int64",
        2,
    ),
    ([["list", b"none", b"string"], ["at_most", 0, 1], ["pad", 1, [b"x"], 1]], "string", 1),
    ([*NUMBERS, ["sum_runs", 0, 2]], "float32", 1),
    ([*NUMBERS, ["regroup", 0, -2], ["to_int32", 1], ["wrap_int32", 2], ["sum", 3]], "int64", 1),
    ([*STRINGS, ["strip", 0], ["split", 1, b"", -1], ["pad", 2, [b""], 3]], "string", 3),
    (
        [
            *STRINGS,
            ["lower", 0],
            ["replace", 1, b"[!]", b"", 1],
            ["join", b"_", 1, 2],
            ["ngrams", 3, {"separator": b" ", "ngram_widths": [1, 2], "pad_width": 0}],
            ["lookup", 4, 4, 5, [-1]],
            ["strong_hash", 4, 5, 1, 2],
            ["add", 5, 6],
            ["multi_hot", 7, 9, 1],
        ],
        "float32",
        9,
    ),
    ([["steps", b"i", b"int64", 2, 1], ["sum", 0]], "int64", 2),
]


def calls():
    for steps, dtype, width in PROGRAMS:
        is_sequence = steps[0][0] == "steps"
        options = {"version": 1, "reads_sequences": is_sequence, "steps": steps}
        inputs = [SEQUENCES if is_sequence else RECORDS, *TABLES, SCALES]
        outputs = [(dtype, (-1, width))]
        yield "TfliteParseFeatures", options | {"outputs": [len(steps) - 1]}, inputs, outputs
