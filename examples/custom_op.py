"""TensorFlow's EncodeBase64 as a Python op.

tflite-parse run MODEL RECORDS --resolver examples.custom_op:resolver
"""

import base64

import numpy as np

import tflite_parse as tp


def encode_base64(inputs, attrs):
    (strings,) = inputs
    encoded = [base64.urlsafe_b64encode(each) for each in strings.flat]
    if not attrs.get("pad"):
        encoded = [each.rstrip(b"=") for each in encoded]
    return [np.array(encoded, object).reshape(strings.shape)]


resolver = tp.OpResolver()
resolver.add_custom("EncodeBase64", encode_base64)
