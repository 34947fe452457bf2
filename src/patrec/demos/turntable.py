"""Simulated photographs of toy animals and vehicles on a turntable."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.demos.sensors import generator
from patrec.demos.toys import TOYS, Solid
from patrec.errors import closest_hint
from patrec.stats.settings import require_number
from patrec.stats.validation import require, require_count

_HALF_VIEW, _MIDDLE = 1.15, 0.62  # half the picture's side, and the height that it is aimed at
_LAMP = np.array([-0.4, 0.6, -0.7])  # to the camera's right, up and ahead
_AMBIENT = 0.35


@dataclass(frozen=True)
class TurntableSimulator:
    """Grey pictures of toys that are made of boxes and ellipsoids, from any side.

    Parameters
    ----------
    size
        Pixels along each side.
    elevation
        The degrees by which the camera looks down.
    noise
        The deviation of each pixel, where 1 is white.
    seed
        Picks the noise.

    Examples
    --------
    >>> TurntableSimulator().views("horse", [0, 45, 90]).shape
    (3, 48, 48)
    """

    size: int = 48
    elevation: float = 20
    noise: float = 0.01
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("size", self.size)
        require(self.size <= 512, "size must be at most 512.")
        require_number("elevation", self.elevation, zero=True, most=90)
        require_number("noise", self.noise, zero=True, most=1)
        require_count("seed", self.seed, least=0)

    @property
    def toys(self) -> list[str]:
        return list(TOYS)

    def views(self, toy: str, angles: Any) -> FloatArray:
        """Angles × rows × columns, on black. At 0 degrees the toy faces right."""
        hint = closest_hint(str(toy), TOYS) or f" Give one of {', '.join(TOYS)}."
        require(toy in TOYS, f'There is no toy "{toy}".{hint}')
        angles = np.ravel(angles).astype(float)
        require(bool(np.isfinite(angles).all()), "angles must be numbers of degrees.")
        pictures = np.empty((len(angles), self.size, self.size))
        for picture, angle in zip(pictures, angles, strict=True):
            grain = generator(self.seed, "view", toy, angle).normal(size=picture.shape)
            picture[:] = self._rendered(TOYS[toy], angle) + self.noise * grain
        return pictures

    def _rendered(self, solids: list[Solid], angle: float) -> FloatArray:
        """Parallel rays, each of which takes the shade of the first solid that it meets."""
        turn, tilt = np.radians([angle, self.elevation])
        right = np.array([np.cos(turn), -np.sin(turn), 0])
        ahead = np.cos(tilt) * np.array([np.sin(turn), np.cos(turn), 0]) - [0, 0, np.sin(tilt)]
        up = np.cross(right, ahead)
        lamp = _LAMP @ [right, up, ahead] / np.linalg.norm(_LAMP)
        places = ((np.arange(self.size) + 0.5) / self.size * 2 - 1) * _HALF_VIEW
        starts = right[:, None, None] * places - up[:, None, None] * places[:, None]
        starts = starts.reshape(3, -1) + np.array([[0], [0], [_MIDDLE]])

        depths, shades = np.full(self.size**2, np.inf), np.zeros(self.size**2)
        for solid in solids:
            centre, half = np.array(solid.centre)[:, None], np.array(solid.half)[:, None]
            meet = _meet_ball if solid.is_round else _meet_cube
            rays, depth, normals = meet((starts - centre) / half, ahead[:, None] / half)
            normals = normals / half
            light = np.maximum(lamp @ normals / np.linalg.norm(normals, axis=0), 0)
            is_first = depth < depths[rays]
            depths[rays[is_first]] = depth[is_first]
            shades[rays[is_first]] = solid.shade * (_AMBIENT + (1 - _AMBIENT) * light[is_first])
        return shades.reshape(self.size, self.size)


def _meet_ball(starts: FloatArray, way: FloatArray) -> tuple[Any, FloatArray, FloatArray]:
    """The rays that meet the unit ball, how far along, and the normals there."""
    square, along = (way**2).sum(), way[:, 0] @ starts
    room = along**2 - square * ((starts**2).sum(axis=0) - 1)
    rays = np.flatnonzero(room > 0)
    depth = (-along[rays] - np.sqrt(room[rays])) / square
    return rays, depth, starts[:, rays] + depth * way


def _meet_cube(starts: FloatArray, way: FloatArray) -> tuple[Any, FloatArray, FloatArray]:
    """The same for the cube from −1 to 1: a ray must be between each pair of faces at once."""
    way = np.where(abs(way) < 1e-12, 1e-12, way)
    entries, exits = -starts / way - 1 / abs(way), -starts / way + 1 / abs(way)
    rays = np.flatnonzero(entries.max(axis=0) < exits.min(axis=0))
    faces = entries[:, rays].argmax(axis=0)
    return rays, entries[faces, rays], -np.sign(way) * np.eye(3)[:, faces]
