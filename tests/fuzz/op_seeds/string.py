import numpy as np

from op_seeds import F32, FLOATS, I64, STRING, WORDS, text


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
