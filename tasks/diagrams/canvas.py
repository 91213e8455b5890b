"""Draws with integers alone, since matplotlib and FreeType give other pixels in other versions."""

import tomllib
from enum import IntEnum
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from milepost.tasks.diagrams import png

Point = tuple[int, int]
Box = tuple[int, int, int, int]
Strokes = tuple[tuple[Point, ...], ...]

SAMPLES = 4  # along each side of a pixel
SHADES = 8
ADVANCE, TEXT_HEIGHT = 12, 12
COLOURS = ((0, 0, 0), (196, 202, 210), (0, 100, 190), (215, 85, 0), (0, 145, 100), (170, 60, 170))
PALETTE = bytes(255 - (255 - part) * shade // (SHADES - 1) for it in COLOURS for shade in range(SHADES) for part in it)


class Ink(IntEnum):
    BLACK = 0
    GRID = 1
    BLUE = 2
    ORANGE = 3
    GREEN = 4
    PURPLE = 5


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.pixels = np.zeros((height, width), np.uint8)

    def to_png(self) -> bytes:
        return png.encode(self.pixels, PALETTE)

    def rule(self, start: Point, end: Point, ink: Ink = Ink.BLACK, weight: int = 2) -> None:
        """A level or upright line."""
        (left, right), (top, bottom) = sorted((start[0], end[0])), sorted((start[1], end[1]))
        self.pixels[top - 1 : bottom + weight - 1, left - 1 : right + weight - 1] = (ink + 1) * SHADES - 1

    def dashes(self, start: Point, end: Point) -> None:
        """A level or upright line, inked at both ends so that corners stay whole."""
        (x, y), (right, bottom) = sorted((start, end))
        across, down = int(right > x), int(bottom > y)
        length = right - x + bottom - y
        for near in (*range(0, length - 4, 10), max(length - 4, 0)):
            far = min(near + 4, length)
            self.rule((x + across * near, y + down * near), (x + across * far, y + down * far))

    def frame(self, box: Box, weight: int = 2) -> None:
        left, top, right, bottom = box
        for start, end in pairwise([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]):
            self.rule(start, end, weight=weight)

    def stroke(self, at: Point, strokes: Strokes, ink: Ink = Ink.BLACK, weight: int = 2) -> None:
        """Smooth lines with round ends, through points that are relative to `at`."""
        (left, top), shades = _shades(strokes, weight)
        x, y = at[0] + left, at[1] + top
        under = self.pixels[y : y + shades.shape[0], x : x + shades.shape[1]]
        covers = (shades > under % SHADES) | ((shades >= SHADES // 2) & (under // SHADES != int(ink)))
        under[covers] = shades[covers] + int(ink) * SHADES

    def dot(self, at: Point, ink: Ink = Ink.BLACK) -> None:
        self.stroke(at, (((0, 0), (0, 0)),), ink, weight=10)

    def erase(self, at: Point, reach: int) -> None:
        self.pixels[at[1] - reach : at[1] + reach, at[0] - reach : at[0] + reach] = 0

    def text(self, at: Point, words: str, ink: Ink = Ink.BLACK) -> None:
        """`at` is the middle of the left edge."""
        for place, letter in enumerate(words):
            if strokes := _font()[letter]:
                self.stroke((at[0] + place * ADVANCE, at[1] - TEXT_HEIGHT // 2), strokes, ink)

    def blur(self, box: Box) -> None:
        """A fixed mosaic. It is made from nothing that it covers, so there is nothing to recover."""
        left, top, right, bottom = box
        down, across = np.ogrid[: bottom - top, : right - left]
        self.pixels[top:bottom, left:right] = 1 + ((across // 6 + 3) ** 2 * (down // 6 + 5) + across // 6) % 7 % 3


@cache
def _font() -> dict[str, Strokes]:
    glyphs = tomllib.loads((Path(__file__).parent / "data/font.toml").read_text(encoding="utf-8"))
    return {
        letter: tuple(
            tuple((2 * int(x), 2 * int(y)) for x, y in zip(line[::2], line[1::2], strict=True)) for line in it.split()
        )
        for letter, it in glyphs.items()
    }


@cache
def _shades(strokes: Strokes, weight: int) -> tuple[Point, NDArray[np.uint8]]:
    """The top left corner of the strokes' bounds, and how much of each pixel there they cover."""
    xs, ys = zip(*(point for line in strokes for point in line), strict=True)
    margin, unit = (weight + 1) // 2, 2 * SAMPLES  # in half samples, so that their centres are whole
    left, top = min(xs) - margin, min(ys) - margin
    across = np.arange(left * unit + 1, (max(xs) + margin) * unit, 2, dtype=np.int64)[None, :]
    down = np.arange(top * unit + 1, (max(ys) + margin) * unit, 2, dtype=np.int64)[:, None]
    reach = (weight * SAMPLES) ** 2
    inked = np.zeros((down.size, across.size), bool)
    for line in strokes:
        for (x0, y0), (x1, y1) in pairwise(line):
            x, y, dx, dy = across - x0 * unit, down - y0 * unit, (x1 - x0) * unit, (y1 - y0) * unit
            along, square = x * dx + y * dy, dx * dx + dy * dy
            inked |= (along > 0) & (along < square) & ((x * dy - y * dx) ** 2 <= reach * square)
            inked |= (x * x + y * y <= reach) | ((x - dx) ** 2 + (y - dy) ** 2 <= reach)
    hits = inked.reshape(down.size // SAMPLES, SAMPLES, -1, SAMPLES).sum(axis=(1, 3))
    return (left, top), (hits * (SHADES - 1) // SAMPLES**2).astype(np.uint8)
