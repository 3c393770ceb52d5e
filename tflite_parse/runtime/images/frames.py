"""GIF and WebP through Pillow, as [frames, height, width, channels]."""

from __future__ import annotations

import numpy as np

from tflite_parse._values import Array
from tflite_parse.runtime.images.libraries import check_size, open_image


def decode_gif(data: bytes, all_frames: bool) -> Array:
    """As in TensorFlow, each frame is drawn over the last, on black as large as the largest."""
    image, patches = open_image("Gif", data), []
    count = image.n_frames if all_frames else 1
    for index in range(count):
        image.dispose = None
        if index:
            image.seek(index)
        check_size(count, *image.size)
        left, top, right, bottom = image.dispose_extent
        patches.append((top, left, np.asarray(image.convert("RGBA"))[top:bottom, left:right]))
    height, width = np.max([patch.shape[:2] for _, _, patch in patches], axis=0)
    frames = np.zeros((count, height, width, 3), np.uint8)
    for index, (top, left, patch) in enumerate(patches):
        frames[index] = frames[index - 1]
        place = frames[index, top : top + patch.shape[0], left : left + patch.shape[1]]
        visible = patch[: place.shape[0], : place.shape[1]]
        np.copyto(place, visible[..., :3], where=visible[..., 3:] > 0)
    return frames


def decode_webp(data: bytes, channels: int) -> Array:
    image = open_image("WebP", data)
    if image.is_animated:
        raise ValueError("an animated WebP image is not supported")
    if channels not in (0, len(image.mode)):
        raise ValueError(f"the image has {len(image.mode)} channels, not {channels}")
    return np.asarray(image)[np.newaxis]
