"""Turns a drawing into a grey scan of old paper: askew, cockled, unevenly faded and dusty. It uses integers alone."""

from random import Random

import numpy as np
from numpy.typing import NDArray

from milepost.tasks.diagrams import png
from milepost.tasks.diagrams.canvas import SHADES, Canvas, Ink

GREYS = 16
PALETTE = bytes(255 - 17 * grey for grey in range(GREYS) for _ in range(3))
DARKNESS = np.array(
    [(120 if ink is Ink.GRID else 255) * shade // (SHADES - 1) for ink in Ink for shade in range(SHADES)]
)
BORDER = 20
FINE = 16  # steps of position to a pixel
COCKLE, COCKLE_SPAN = 6, 240  # in pixels: enough to lose a row by ruler, but too gentle to bring two rows together
GRAIN = 4  # pixels that share one value of a ripple
SPECKS = 500


def scan(canvas: Canvas, chance: Random) -> bytes:
    shape = height, width = canvas.height + 2 * BORDER, canvas.width + 2 * BORDER
    ys, xs = np.divmod(np.flatnonzero(canvas.pixels > 0), canvas.width)
    grains = ys // GRAIN, xs // GRAIN
    ink = DARKNESS[canvas.pixels[ys, xs]] * _ripple(shape, 150, 170, 290, chance)[grains] // 256
    tilt = chance.choice((-1, 1)) * chance.randint(10, 22)  # in thousandths
    across, down = (_ripple(shape, COCKLE_SPAN, -COCKLE * FINE, COCKLE * FINE, chance)[grains] for _ in range(2))
    x, right = np.divmod((xs + BORDER) * FINE + across - (ys - height // 2) * tilt * FINE // 1000, FINE)
    y, below = np.divmod((ys + BORDER) * FINE + down + (xs - width // 2) * tilt * FINE // 1000, FINE)
    page = _ripple(shape, 110, -30, 50, chance).clip(0).astype(np.int16).repeat(GRAIN, 0).repeat(GRAIN, 1)
    for row, tall in ((y, FINE - below), (y + 1, below)):
        for column, wide in ((x, FINE - right), (x + 1, right)):
            np.add.at(page.ravel(), row * page.shape[1] + column, (ink * tall * wide // FINE**2).astype(np.int16))
    for _ in range(SPECKS):  # far smaller and paler than a dot or a marker
        top, left = chance.randrange(height), chance.randrange(width)
        page[top : top + 2, left : left + chance.randint(1, 2)] += chance.randint(40, 110)
    return png.encode((page[:height, :width].clip(0, 255) // (256 // GREYS)).astype(np.uint8), PALETTE)


def _ripple(shape: tuple[int, int], span: int, low: int, high: int, chance: Random) -> NDArray[np.int64]:
    """A smooth surface through random values `span` pixels apart, with one value for each grain."""
    rows, columns = (it // span + 2 for it in shape)
    surface = np.array([[chance.randint(low, high) for _ in range(columns)] for _ in range(rows)], np.int64)
    for length in shape:
        knot, beyond = np.divmod(np.arange(0, length, GRAIN, dtype=np.int64), span)
        eased = (1024 * beyond**2 * (3 * span - 2 * beyond) // span**3)[:, None]
        surface = ((surface[knot] * (1024 - eased) + surface[knot + 1] * eased) >> 10).T
    return surface
