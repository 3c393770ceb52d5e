import numpy as np

from op_seeds import I64, STRING, WORDS, text

LINES = text(b"One two,  three!", b"", b" <br />a,b")
MIXED = text("aé€😀".encode(), b"\xe2\x82\x00\xd8\x00\xdc\x00")
I32 = ("int32", ())


def calls():
    for op in ("StringLower", "StringUpper"):
        yield op, {"encoding": "utf-8"}, [LINES], [STRING]
    for op in ("StringSplit", "StringSplitV2"):
        for separator in (b"", b", "):
            yield op, {"maxsplit": 2}, [LINES, np.array(separator, object)], [I64, STRING, I64]
    for pattern, rewrite in (("[[:punct:]]", ""), (r"([^\w\x{e9}-€].+)", r"<\1>"), ("<br />", " ")):
        yield "StaticRegexReplace", {"pattern": pattern, "rewrite": rewrite}, [MIXED], [STRING]
    ngrams = {"separator": " ", "ngram_widths": [2, 9], "left_pad": "<", "right_pad": ">"}
    ngrams |= {"pad_width": 1, "preserve_short_sequences": True}
    yield "StringNGrams", ngrams, [WORDS, np.array([0, 0, 3])], [STRING, I64]
    yield "UnicodeDecode", {"input_encoding": "UTF-8", "errors": "ignore"}, [MIXED], [I32, I32]
    yield "UnicodeDecodeWithOffsets", {"input_encoding": "UTF-16-BE"}, [MIXED], [I64, I32, I64]
    transcode = {"input_encoding": "UTF-32-LE", "output_encoding": "UTF-16-BE"}
    yield "UnicodeTranscode", transcode, [MIXED], [STRING]
    points = np.array([65, 0x1F600, -1], np.int32)
    yield "UnicodeEncode", {"output_encoding": "UTF-8"}, [points, np.array([0, 1, 3])], [STRING]
