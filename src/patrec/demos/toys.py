"""Toy animals and vehicles, made of boxes and ellipsoids. x is forward, y to the left, z up."""

from itertools import product
from typing import NamedTuple

import numpy as np


class Solid(NamedTuple):
    is_round: bool
    centre: tuple[float, float, float]
    half: tuple[float, float, float]
    shade: float = 1.0


def _animal(
    length: float, girth: float, legs: float, neck: tuple[float, float], head: float
) -> list[Solid]:
    """`length` and `girth` are the body's half-axes; `neck` reaches forward and up."""
    height, leg = legs + 0.6 * girth, 0.03 + girth / 6
    solids = [Solid(True, (-0.1, 0, height), (length, 0.85 * girth, girth))]
    for x, y in product((-0.1 - 0.6 * length, -0.1 + 0.6 * length), (-girth / 2, girth / 2)):
        solids.append(Solid(False, (x, y, height / 2), (0.8 * leg, 0.8 * leg, height / 2), 0.85))
    for share in np.linspace(0, 1, 5):
        x, z = 0.7 * length - 0.1 + share * neck[0], height + share * neck[1]
        solids.append(Solid(True, (x, 0, z), (0.75 * head, 0.65 * head, head)))
    return [*solids, Solid(True, (x + 0.7 * head, 0, z), (1.5 * head, 0.8 * head, 0.85 * head))]


def _vehicle(axles: tuple[float, ...], *boxes: tuple[float, ...]) -> list[Solid]:
    """Each box is its rear, front, bottom, top and shade; the later ones are a little wider."""
    solids = [
        Solid(True, (x, y, 0.17), (0.17, 0.07, 0.17), 0.45) for x in axles for y in (-0.33, 0.33)
    ]
    for number, (rear, front, bottom, top, shade) in enumerate(boxes):
        centre = (rear + front) / 2, 0, (bottom + top) / 2
        half = (front - rear) / 2, 0.3 + number / 200, (top - bottom) / 2
        solids.append(Solid(False, centre, half, shade))
    return solids


TOYS = {
    "horse": _animal(0.52, 0.23, 0.55, (0.3, 0.42), 0.14),
    "giraffe": _animal(0.38, 0.19, 0.6, (0.28, 0.8), 0.11),
    "pig": _animal(0.6, 0.36, 0.2, (0.2, 0.02), 0.2),
    "elephant": [
        *_animal(0.6, 0.42, 0.45, (0.2, 0.2), 0.22),
        Solid(True, (0.93, 0, 0.55), (0.08, 0.08, 0.42)),
        Solid(True, (0.45, 0, 0.92), (0.08, 0.55, 0.27), 0.75),
    ],
    "camel": [
        *_animal(0.5, 0.22, 0.58, (0.42, 0.45), 0.12),
        *(Solid(True, (x, 0, 0.95), (0.15, 0.14, 0.22)) for x in (-0.32, 0.05)),
    ],
    "car": _vehicle((-0.5, 0.5), (-0.45, 0.3, 0.45, 0.7, 0.7), (-0.85, 0.85, 0.15, 0.45, 1)),
    "bus": _vehicle((-0.55, 0.6), (-0.95, 0.95, 0.15, 0.95, 1), (-0.8, 0.96, 0.58, 0.8, 0.4)),
    "truck": _vehicle(
        (-0.7, -0.35, 0.65),
        (-0.9, 0.9, 0.17, 0.3, 0.6),
        (0.45, 0.95, 0.25, 0.8, 0.8),
        (-0.95, 0.35, 0.3, 1.1, 1),
    ),
    "tank": [
        *_vehicle((-0.6, -0.2, 0.2, 0.6), (-0.8, 0.8, 0.15, 0.45, 0.8)),
        Solid(True, (-0.1, 0, 0.55), (0.38, 0.27, 0.2), 0.9),
        Solid(False, (0.6, 0, 0.62), (0.42, 0.04, 0.04), 0.9),
    ],
    "van": _vehicle((-0.5, 0.55), (-0.85, 0.5, 0.45, 0.88, 1), (-0.85, 0.85, 0.15, 0.48, 1)),
}
