import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from patrec import InputError
from patrec.cluster import error_rate, segment_image
from patrec.cluster.analysis.methods import METHODS
from patrec.cluster.images import segmentation

COLOURS = np.array([[40, 60, 200], [230, 220, 60], [250, 90, 70]])


def scene(height=30, width=41, grain=0):
    """A sky, a strip of ground, and a disc."""
    down, right = np.indices((height, width))
    classes = (down > 0.7 * height).astype(int)
    classes[np.hypot(down - 0.3 * height, right - 0.3 * width) < 0.2 * height] = 2
    noise = np.random.default_rng(0).normal(0, grain, (height, width, 3))
    return (COLOURS[classes] + noise).clip(0, 255).astype(np.uint8), classes


PIXELS, CLASSES = scene()


@pytest.mark.parametrize("grain", [0, 20])
def test_regions_are_counted_and_found_through_grain(grain):
    pixels, classes = scene(60, 80, grain)
    segments = segment_image(pixels)
    assert_array_equal(segments.labels, classes)
    means = np.array([pixels[classes == each].mean(axis=0) for each in range(3)])
    assert_allclose(np.asarray(segments.image()), means[classes], atol=0.5)
    assert_allclose(segments.centres[2], [24, 18], atol=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_segments(method):
    assert_array_equal(segment_image(PIXELS, method=method).labels, CLASSES)


def test_a_reduced_image_keeps_its_borders_to_the_pixel(monkeypatch):
    monkeypatch.setattr(segmentation, "_WORKED_PIXELS", 4000)
    pixels, classes = scene(301, 403, grain=5)
    assert error_rate(classes.ravel(), segment_image(pixels).labels.ravel()) < 0.001


def test_position_splits_what_colour_cannot():
    segments = segment_image(np.full((10, 40), 90, np.uint8), n_clusters=2)
    assert len(set(segments.labels[:, :18].flat)) == len(set(segments.labels[:, 22:].flat)) == 1
    assert len(np.asarray(segments.image().getcolors(), object)) == 2


@pytest.mark.parametrize("shape", [(1, 1), (1, 2000), (2000, 1), (40, 40)])
@pytest.mark.parametrize("grain", [0, 10])
def test_one_colour_is_one_class(shape, grain):
    pixels = np.random.default_rng(0).normal(120, grain, (*shape, 3)).astype(np.uint8)
    assert segment_image(pixels).n_clusters == 1


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("grey.png", lambda image: image.convert("L")),
        ("palette.gif", lambda image: image.quantize(3)),
        ("cmyk.tif", lambda image: image.convert("CMYK")),
        ("12-bit.png", lambda _: Image.fromarray((300 + 200 * CLASSES).astype(np.uint16))),
        ("float.tif", lambda _: Image.fromarray(CLASSES.astype(np.float32) - 1)),
        (
            "alpha.png",
            lambda _: Image.fromarray(np.uint8(np.dstack([PIXELS, 255 * (CLASSES > 0)]))),
        ),
    ],
)
def test_every_kind_of_image_is_read(name, convert, tmp_path):
    convert(Image.fromarray(PIXELS)).save(tmp_path / name)
    assert_array_equal(segment_image(tmp_path / name).labels, CLASSES)


def test_a_turned_photo_is_set_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "photo.png", exif=exif)
    assert_array_equal(segment_image(tmp_path / "photo.png").labels, CLASSES)


def test_bad_input_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="uint8"):
        segment_image(PIXELS / 255)
    with pytest.raises(InputError, match="5 clusters of 4 pixels"):
        segment_image(PIXELS[:2, :2], n_clusters=5)
    with pytest.raises(InputError, match="up to 256"):
        segment_image(PIXELS, n_clusters=257)
    Image.fromarray(PIXELS).save(tmp_path / "large.png")
    monkeypatch.setattr("patrec.data.images.MOST_PIXELS", 1000)
    with pytest.raises(InputError, match="more than 1,000 pixels"):
        segment_image(tmp_path / "large.png")
