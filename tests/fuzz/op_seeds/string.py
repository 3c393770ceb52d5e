import numpy as np

from op_seeds import F32, FLOATS, I64, INTS, STRING, WORDS, text


def calls():
    yield (
        "AsString",
        {"width": 9, "precision": 2, "fill": "0", "shortest": False},
        [FLOATS],
        [STRING],
    )
    yield "DecodePaddedRaw", {"little_endian": False}, [WORDS, np.array(4, np.int32)], [F32]
    yield "DecodeRaw", {"little_endian": False}, [WORDS], [("int16", ())]
    yield "StringToHashBucketFast", {"num_buckets": 7}, [text(b"a", b"long " * 30)], [I64]
    yield "StringToHashBucket", {"num_buckets": 7}, [WORDS], [I64]
    yield "StringToHashBucketStrong", {"num_buckets": 7, "key": [1, 2]}, [WORDS], [I64]
    yield "AsString", {}, [INTS], [STRING]
    yield "DecodeBase64", {}, [text(b"YQ==", b"YWJjZGU")], [STRING]
    yield "StringFormat", {"template": "%s and %s", "summarize": 1}, [FLOATS, WORDS], [STRING]
    yield "StringToNumber", {}, [text(b" 1.5", b"-2e40")], [F32]
    yield "StringToNumber", {}, [text(b"-9223372036854775808")], [I64]
    yield "StringLength", {"unit": "UTF8_CHAR"}, [WORDS], [("int32", ())]
    yield "StringStrip", {}, [text(b" a ")], [STRING]
    cuts = np.array([[-1], [1]])
    for unit in ("BYTE", "UTF8_CHAR"):
        yield "Substr", {"unit": unit}, [text("é€".encode(), b"abc"), cuts, abs(cuts)], [STRING]
    yield "StringJoin", {"separator": "_"}, [WORDS, np.array(b"x", object), WORDS], [STRING]
    table, axes = np.stack([WORDS, WORDS]), np.array([-1], np.int32)
    yield "ReduceJoin", {"separator": "_", "keep_dims": True}, [table, axes], [STRING]
    yield (
        "UnsortedSegmentJoin",
        {"separator": "_"},
        [table, np.array([2, 2]), np.array(3)],
        [STRING],
    )
