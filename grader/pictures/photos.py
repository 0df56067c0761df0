"""Rows of CIFAR-10 images, as one small PNG."""

import base64
import functools
import io
from typing import Any

import numpy as np

from grader.pictures import svg
from grader.pictures.values import array, require, word, words
from grader.text import count

SIDE, GAP, ZOOM = 32, 3, 1.75
MOST_ROWS, MOST_COLUMNS = 8, 12
_SEE_THROUGH = (1, 254, 2)
_CAPTION_HEIGHT = 9


def images(rows: object, captions: Any) -> svg.Drawing:
    flat = array(rows, 3)
    require(flat.size and flat.ndim > 1 and flat.shape[-1] == 3 * SIDE * SIDE)
    if flat.ndim == 2:
        flat = flat[None]
        if captions is not None and len(captions) == flat.shape[1]:
            captions = [captions]
    flat = flat[:MOST_ROWS, :MOST_COLUMNS]
    if flat.dtype != np.uint8:
        # A reconstruction of images in [0, 1] overshoots a little.
        is_fraction = flat.dtype.kind == "f" and flat.max() <= 2
        flat = np.rint(flat * (255.0 if is_fraction else 1.0)).clip(0, 255).astype(np.uint8)
    height, width = flat.shape[:2]
    across, down = SIDE + GAP, SIDE + GAP + (0 if captions is None else _CAPTION_HEIGHT)
    size = width * across * ZOOM, height * down * ZOOM
    png = _sheet(flat.tobytes(), width, across, down)
    parts = [f'<image width="{size[0]}" height="{size[1]}" href="data:image/png;base64,{png}"/>']
    said = []
    for i, caption in enumerate([] if captions is None else captions[:height]):
        y = (i * down + SIDE) * ZOOM + 12
        if isinstance(caption, list | tuple | np.ndarray):
            names = words(caption[:width], width, 11)
            for j, name in enumerate(names):
                parts.append(svg.text((j * across + SIDE / 2) * ZOOM, y, name, ' font-size="10"'))
        else:
            names = [word(caption, int(size[0] / svg.LETTER))]
            parts.append(svg.text(0, y, names[0], svg.START))
        said.append(", ".join(names))
    description = "; ".join([f"{count(height, 'row')} of {count(width, 'image')}", *said])
    return svg.Drawing(*size, "".join(parts), description)


@functools.lru_cache(maxsize=16)
def _sheet(pixels: bytes, columns: int, across: int, down: int) -> str:
    """The PNG in base 64. Every right answer shows the same images, so it is worth keeping."""
    from PIL import Image

    tiles = np.frombuffer(pixels, np.uint8).reshape(-1, columns, 3, SIDE, SIDE)
    sheet = np.empty((len(tiles), down, columns, across, 3), np.uint8)
    sheet[:] = _SEE_THROUGH
    sheet[:, :SIDE, :, :SIDE] = tiles.transpose(0, 3, 1, 4, 2)
    png = io.BytesIO()
    image = Image.fromarray(sheet.reshape(-1, columns * across, 3))
    image.save(png, "PNG", compress_level=1, transparency=_SEE_THROUGH)
    return base64.b64encode(png.getvalue()).decode()
