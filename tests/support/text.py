"""Hypothesis strategies for text, valid UTF-8 or not."""

from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

_CHARACTERS = [c.encode() for c in " \t\n\v\x01\0,.-]^\\'\"_09aaAbZz@[`{ÉéİΣß¿€😀\ufffe"]
# Cut short, overlong, a surrogate, past the last code point, and bytes that start nothing.
_MALFORMED = [b"\xe2\x82", b"\xf0\x9f\x98", b"\xc3", b"\xe0\x80\x80", b"\xf0\x80\x80\x80"]
_MALFORMED += [b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xc0\xaf", b"\x80", b"\xff"]


def _joined(pieces):
    return st.lists(st.sampled_from(pieces), max_size=20).map(b"".join)


VALID_TEXT = _joined(_CHARACTERS)
ANY_TEXT = VALID_TEXT | _joined(_CHARACTERS + _MALFORMED)


def texts(shapes, elements=ANY_TEXT):
    shapes = shapes if isinstance(shapes, st.SearchStrategy) else st.just(shapes)
    return shapes.flatmap(lambda shape: arrays(object, shape, elements=elements, fill=st.nothing()))
