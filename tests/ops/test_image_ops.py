"""The ops that decode images, pixel for pixel against tf.raw_ops, errors included."""

import io
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import strategies as st
from PIL import Image
from support import models
from support.answers import matches_tensorflow
from support.models import Open, strings
from support.tensors import SOMETIMES

import tflite_parse as tp

SEEDS = st.integers(0, 2**32).map(np.random.default_rng)


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def noise(draw, mode, sides):
    size = draw(sides), draw(sides)
    return Image.frombytes(mode, size, draw(SEEDS).bytes(size[0] * size[1] * len(mode)))


@st.composite
def jpegs(draw):
    image = noise(draw, draw(st.sampled_from(["RGB", "RGB", "L", "CMYK"])), st.integers(8, 18))
    options = {"subsampling": draw(st.integers(0, 2))} if image.mode == "RGB" else {}
    return saved(image, "JPEG", progressive=draw(SOMETIMES), optimize=True, **options)


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(width, height, depth, color_type, rows, extra=b""):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0))
    pixels = png_chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + png_chunk(b"IEND", b"")


# By colour type: its samples, and its depths.
PNG_KINDS = {
    0: (1, [1, 2, 4, 8, 16]),
    2: (3, [8, 16]),
    3: (1, [1, 2, 4, 8]),
    4: (2, [8, 16]),
    6: (4, [8, 16]),
}


@st.composite
def pngs(draw):
    """Written by hand, as Pillow writes few of the kinds."""
    rng = draw(SEEDS)
    color_type, (width, height) = rng.choice(list(PNG_KINDS)), rng.integers(1, 5, 2)
    samples, depth, extra = PNG_KINDS[color_type][0], int(rng.choice(PNG_KINDS[color_type][1])), b""
    rows = [rng.bytes((width * samples * depth + 7) // 8) for _ in range(height)]
    if depth == 8 and rng.random() < 0.5:
        gamma = png_chunk(b"gAMA", struct.pack(">I", rng.choice([45455, 55556, 100000])))
        extra += gamma if rng.random() < 0.5 else png_chunk(b"sRGB", b"\0")
    if color_type == 3:
        extra += png_chunk(b"PLTE", rng.bytes(3 * 2**depth))
    if color_type < 4 and rng.random() < 0.5:  # the first pixel's colour is the transparent one
        first = np.frombuffer(rows[0], ">u2" if depth == 16 else "u1")[:samples] >> max(
            8 - depth, 0
        )
        extra += png_chunk(
            b"tRNS", rng.bytes(2) if color_type == 3 else first.astype(">u2").tobytes()
        )
    return png(width, height, depth, color_type, rows, extra)


@st.composite
def gifs(draw):
    rng, frames = draw(SEEDS), []
    indices = rng.integers(0, 4, (4, 5), np.uint8)
    for _ in range(draw(st.integers(1, 3))):
        frames.append(Image.frombytes("P", (5, 4), indices.tobytes()))
        frames[-1].putpalette(bytes(range(10, 250, 20)))
        indices[rng.integers(4) :, rng.integers(5) :] ^= rng.integers(1, 4, dtype=np.uint8)
    options = {"transparency": 1} if draw(st.booleans()) else {}
    options |= {"disposal": draw(st.integers(0, 2)), "append_images": frames[1:]}
    return saved(frames[0], "GIF", save_all=True, **options)


@st.composite
def others(draw, kind, modes):
    return saved(noise(draw, draw(st.sampled_from(modes)), st.integers(1, 6)), kind)


BMPS, WEBPS = others("BMP", ["L", "RGB", "RGBA"]), others("WebP", ["RGB", "RGBA"])
IMAGES = {
    "DecodeJpeg": jpegs(),
    "DecodePng": pngs(),
    "DecodeGif": gifs(),
    "DecodeBmp": BMPS,
    "DecodeImage": jpegs() | pngs() | gifs() | BMPS | WEBPS,
}


def assert_same_pixels(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@matches_tensorflow(*IMAGES, compare=assert_same_pixels)
def test_images(draw, op):
    data = draw(jpegs() | pngs() | gifs() | BMPS if draw(SOMETIMES) else IMAGES[op])
    is_cut = draw(SOMETIMES) and not data.startswith(b"GIF")  # of which TensorFlow keeps a part
    arguments = {"contents": strings(data[:-20] if is_cut else data)}
    if op != "DecodeGif":
        arguments["channels"] = draw(st.sampled_from([0, 3] if op == "DecodeBmp" else [0, 1, 3]))
        arguments["channels"] = 4 if draw(st.integers(0, 4)) == 4 else arguments["channels"]
    if op == "DecodeJpeg":
        arguments["ratio"] = draw(st.sampled_from([1, 1, 2, 4, 8]))
        arguments["fancy_upscaling"] = draw(st.booleans())
        arguments["try_recover_truncated"] = draw(st.booleans()) and not is_cut
        arguments["dct_method"] = draw(st.sampled_from(["", "INTEGER_FAST", "INTEGER_ACCURATE"]))
    if op == "DecodePng" and data.startswith(b"\x89PNG"):
        arguments["dtype"] = draw(st.sampled_from(["uint8", "uint16"]))
    if op == "DecodeImage":
        deep = [] if data.startswith(b"RIFF") else ["uint16", "float32"]
        arguments["dtype"] = draw(st.sampled_from(["uint8", *deep]))
        arguments["expand_animations"] = draw(st.booleans())
    return arguments


DECODER = models.one_op_model("DecodeImage", [Open("string")], [Open("uint8")])
SMALL = png(1, 1, 8, 0, [b"\x07"])


def test_a_cut_jpeg_is_recovered_only_if_asked():
    data = saved(Image.effect_noise((8, 64), 50), "JPEG")
    options = models.plain_options({"try_recover_truncated": True})
    recover = tp.Model(
        models.one_op_model("DecodeJpeg", [Open("string")], [Open("uint8")], options)
    )
    (whole,), (part,) = recover(data).values(), recover(data[:-100]).values()
    assert np.array_equal(part[:8], whole[:8])
    assert (part[-8:] == 128).all()
    with pytest.raises(tp.ModelError, match="DecodeImage"):
        tp.Model(DECODER)(data[:-100])


def huge_jpeg():
    data = saved(Image.new("L", (8, 8)), "JPEG")
    at = data.index(b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", 60000, 60000) + data[at + 4 :]


def huge_gif():
    data = saved(Image.new("P", (1, 1)), "GIF")
    start = data.index(b",\0\0\0\0")
    return data[:6] + struct.pack("<HH", 4000, 4000) + data[10:start] + data[start:-1] * 100 + b";"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (huge_jpeg(), "60000 x 60000 is past the limit of 134217728 pixels"),
        (png(20000, 20000, 8, 0, []), "past the limit"),
        (huge_gif(), "100 x 4000 x 4000 is past the limit"),
        (SMALL[:-13] + bytes([SMALL[-13] ^ 1]) + SMALL[-12:], "PNG image is damaged"),
        (b"", "not an image of these kinds: JPEG, PNG"),
    ],
    ids=["jpeg", "png", "gif", "checksum", "empty"],
)
def test_a_bad_image_is_refused_and_the_model_stays_usable(data, message):
    model = tp.Model(DECODER)
    with pytest.raises(tp.ModelError, match=f"DecodeImage: .*{message}"):
        model(data)
    assert [image.tolist() for image in model(SMALL).values()] == [[[[7]]]]


def test_a_model_with_images_names_the_extra_as_it_loads(monkeypatch):
    monkeypatch.setitem(sys.modules, "simplejpeg", None)
    with pytest.raises(tp.MissingOpsError, match=r"tflite-parse\[image\]"):
        tp.Model(DECODER)
