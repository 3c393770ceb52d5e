"""TensorFlow's DecodeJpeg as a Python op, with Pillow.

tflite-parse run MODEL RECORDS --resolver examples.decode_jpeg:resolver
"""

import io

import numpy as np
from PIL import Image

import tflite_parse as tp


def decode_jpeg(inputs, attrs):
    (contents,) = inputs  # a scalar string tensor
    if attrs.get("ratio", 1) != 1:
        raise ValueError("this op does not scale images")
    image = Image.open(io.BytesIO(contents.item()), formats=["JPEG"])
    channels = attrs.get("channels") or (1 if image.mode == "L" else 3)
    pixels = np.asarray(image.convert("L" if channels == 1 else "RGB"))
    return [pixels.reshape(image.height, image.width, channels)]


resolver = tp.OpResolver()
resolver.add_custom("DecodeJpeg", decode_jpeg)
