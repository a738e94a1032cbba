"""Rendering parse graphs: templates or made-up marks for rigid nodes, strokes for segments, and clutter round them."""

import functools
import math
import zlib

import numpy as np
from PIL import Image, ImageDraw

from aogruntime.arrays import Bytes, Floats
from aogruntime.drawing.figures import segments_of
from aogruntime.drawing.likeness import likeness
from aogruntime.graphs import Parse
from aogruntime.parameters import Parameters
from aogruntime.sampling.room import Room
from aogruntime.structure import AndOrGraph

_FINE = 3  # Strokes are drawn so much larger and reduced, to be smooth.
_MARK = 192  # Pixels along a made-up picture's longer side.
_HALO = 1.2  # A template fades out over so many times its window.
_SCRIBBLES_PER_MEGAPIXEL = 130
_NOISE = 2.0


class Painter:
    def __init__(self, graph: AndOrGraph, parameters: Parameters) -> None:
        self.graph, self.parameters = graph, parameters
        self._sprite = functools.cache(self._sprite_of)

    def paint(self, graphs: list[Parse], room: Room, random: np.random.Generator) -> Image.Image:
        width, height = map(int, room.size)
        figures = [each for each in graphs if self.graph.vertices[each.node].geometric]
        paper = int(random.integers(170, 230) if figures else random.integers(105, 160))
        fine = Image.new("L", (_FINE * width, _FINE * height), paper)
        ink = ImageDraw.Draw(fine)
        for _ in range(round(_SCRIBBLES_PER_MEGAPIXEL * width * height / 1e6)):
            _scribble(ink, room, random, keep_clear=bool(figures))
        for figure in figures:
            gray = int(random.integers(10, 80))
            for line in segments_of(figure):
                ink.line((_FINE * np.array(line) - 0.5).ravel().tolist(), gray, _FINE + 1)
        canvas = fine.reduce(_FINE)
        for parse in graphs:
            if parse not in figures:
                self._paint_rigid(canvas, parse)
        pixels = np.asarray(canvas) * np.float32(random.uniform(0.8, 1.1)) + _NOISE * random.standard_normal(
            (height, width), np.float32
        )
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

    def _paint_rigid(self, canvas: Image.Image, parse: Parse) -> None:
        name = self.graph.taken(parse.node, parse.case)[-1].name
        if max(parse.box[2:]) < 1:
            return
        if sprite := self._sprite(name):
            corners = np.array(parse.corners)[[1, 0, 3, 2] if parse.mirrored else slice(None)]
            learned = name in self.parameters.detectors
            _paste(canvas, sprite, corners.mean(axis=0) + (corners - corners.mean(axis=0)) * (_HALO if learned else 1))
        parts = sorted(parse.parts.values(), key=lambda part: -part.box[2])  # The small go on top.
        for k, part in enumerate(parts):
            # A second look at its siblings' keypoints needs no marks of its own.
            repeats = part.keypoints and not set(part.keypoints).difference(
                *(each.keypoints for each in parts[k + 1 :])
            )
            if self.parameters.detectors or part.parts or not repeats:
                self._paint_rigid(canvas, part)

    def _sprite_of(self, node: str) -> Image.Image | None:
        """Gray and opacity. In a model, a node that is only bound from its parts has no look of its own."""
        if detector := self.parameters.detectors.get(node):
            return _faded(likeness(detector.terminal))
        is_whole = bool(self.graph.vertices[node].links)
        return (
            None if is_whole and self.parameters.detectors else _made_up(node, self.parameters.aspects[node], is_whole)
        )


def _scribble(ink: ImageDraw.ImageDraw, room: Room, random: np.random.Generator, keep_clear: bool) -> None:
    """A blob or a winding stroke. Neither has a straight edge, so clutter is no figure that lacks its label."""
    gray, count = int(random.integers(20, 235)), 40
    if is_blob := random.random() < 0.35:
        turns = np.linspace(0, 2 * math.pi, count)
        points = random.uniform(5, 26) * (np.cos(turns) + 1j * random.uniform(0.5, 1) * np.sin(turns))
    else:
        bends = np.repeat(random.choice((-1, 1), 4) * random.uniform(0.07, 0.25, 4), count // 4)
        points = np.cumsum(2.5 * np.exp(1j * np.cumsum(bends)))
    points = points * np.exp(2j * math.pi * random.random()) + random.random(2) * room.size @ (1, 1j)
    places = points.view(float).reshape(-1, 1, 2)
    inside = (places > room.taken[:, :2] - 6) & (places < room.taken[:, :2] + room.taken[:, 2:] + 6)
    if keep_clear and inside.all(axis=2).any():
        return
    path = (_FINE * places).ravel().tolist()
    if is_blob:
        ink.polygon(path, gray)
    else:
        ink.line(path, gray, int(random.integers(_FINE, 2 * _FINE)))


def _faded(pixels: Bytes) -> Image.Image:
    zoom = 4
    large = np.asarray(
        Image.fromarray(pixels).resize((zoom * pixels.shape[1], zoom * pixels.shape[0]), Image.Resampling.BICUBIC)
    )
    padded = np.pad(large, [(round(side * (_HALO - 1) / 2),) * 2 for side in large.shape], "edge")
    y, x = (np.linspace(-_HALO, _HALO, side) for side in padded.shape)
    opacity = np.clip((_HALO - (np.abs(y[:, None]) ** 4 + np.abs(x) ** 4) ** 0.25) / 0.55, 0, 1)
    return Image.fromarray(np.dstack([padded, (255 * opacity).astype(np.uint8)]))


def _made_up(node: str, aspect: float, is_whole: bool) -> Image.Image:
    """A look that depends on the name alone, so that sets with different seeds show the same object."""
    random = np.random.default_rng(zlib.crc32(node.encode()))
    half = np.array([1, aspect]) / max(aspect, 1) * _MARK / 2
    sprite = Image.new("LA", (max(round(2 * half[0]), 1), max(round(2 * half[1]), 1)), (128, 0))
    ink = ImageDraw.Draw(sprite)

    def polygon(points: Floats, gray: int) -> None:
        path = (half * (1 + np.column_stack([points.real, points.imag]).clip(-0.97, 0.97))).ravel().tolist()
        ink.polygon(path, (gray, 255), (255 - gray, 255), 4 if is_whole else 7)

    if is_whole:  # A lopsided plate for the parts to lie on.
        turns = (np.arange(9) + random.uniform(-0.3, 0.3, 9)) / 9
        polygon(random.uniform(0.95, 1.35, 9) * np.exp(2j * math.pi * turns), int(random.choice((60, 85, 180, 210))))
        return sprite
    first = random.random()
    for k, gray in enumerate(random.permutation([15, 240, 15])):
        sides = random.choice((3, 4, 24))
        shape = np.exp(2j * math.pi * (np.arange(sides) + 0.5) / sides)
        shape = (shape.real * random.uniform(0.55, 0.75) + 1j * shape.imag * random.uniform(0.25, 0.5)) * np.exp(
            2j * math.pi * random.random()
        )
        polygon(shape + 0.36 * np.exp(2j * math.pi * (first + k / 3)), int(gray))
    return sprite


def _paste(canvas: Image.Image, sprite: Image.Image, corners: Floats) -> None:
    """The sprite's corners, clockwise from its top left, go to these."""
    sides = corners[[1, 3]] - corners[0]
    size = np.maximum(np.rint(np.linalg.norm(sides, axis=1)), 1).astype(int)
    low, high = np.floor(corners.min(axis=0)).astype(int), np.ceil(corners.max(axis=0)).astype(int)
    back = np.linalg.inv(sides.T) * size[:, None]
    affine = np.column_stack([back, back @ (low - corners[0])]).ravel().tolist()
    scaled = sprite.resize(tuple(size.tolist()), Image.Resampling.BICUBIC)
    gray, opacity = scaled.transform(
        tuple((high - low).tolist()), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR
    ).split()
    canvas.paste(gray, tuple(low.tolist()), opacity)
