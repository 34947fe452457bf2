import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from patrec.data import Layout, read
from patrec.errors import InputError

GREY = np.array([[0, 51, 102], [153, 204, 255]], np.uint8)
RED = np.dstack([GREY, 0 * GREY, 0 * GREY])


@pytest.fixture
def save(tmp_path):
    def save(image, name, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
        image.save(tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.mark.parametrize("suffix", ["png", "bmp", "tif", "pgm", "gif"])
def test_every_way_to_store_grey_gives_the_same_pixels(save, tmp_path, suffix):
    image = Image.fromarray(GREY)
    for mode in ["L", "RGB"] if suffix == "pgm" else ["L", "RGB", "P", "RGBA"]:
        save(image.convert(mode), f"cat/{mode}.{suffix}")
    if suffix in ("png", "tif", "pgm"):
        save(GREY.astype(np.uint16) * 257, f"cat/deep.{suffix}")
    data = read(tmp_path)
    assert data.columns == ["r1c1", "r1c2", "r1c3", "r2c1", "r2c2", "r2c3"]
    np.testing.assert_allclose(data.X, [GREY.ravel() / 255] * len(data.X))
    assert (set(data.y), data.notes) == ({"cat"}, ())


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_a_photo_is_turned_upright(save, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    options = {"quality": 100} if suffix == "jpg" else {}
    data = read(save(np.rot90(GREY), f"1.{suffix}", exif=exif, **options))
    assert (data.columns[-1], data.notes) == ("r2c3", ())
    np.testing.assert_allclose(data.X.iloc[0], GREY.ravel() / 255, atol=0.02)


def test_what_is_transparent_is_white(save):
    data = read(save(np.dstack([0 * GREY, 255 - GREY]), "1.png"))
    np.testing.assert_allclose(data.X.iloc[0], GREY.ravel() / 255)
    assert "on white" in data.notes[0]


def test_one_coloured_image_brings_colour_and_odd_sizes_are_resized(save, tmp_path):
    save(GREY, "p/1.png"), save(RED, "p/2.png"), save(np.full((9, 9), 51, np.uint8), "q/3.png")
    data = read(tmp_path)
    assert data.X.shape == (3, 18)
    assert data.X[["r2c3_red", "r2c3_blue"]].to_numpy().tolist() == [[1, 1], [1, 0], [0.2, 0.2]]
    assert '1 image resized to 3 × 2 pixels in colour ("q/3.png")' in data.notes[0]


def test_folders_of_other_sizes_join(save, tmp_path):
    save(GREY, "one/p/1.png"), save(np.full((9, 9, 3), (51, 0, 0), np.uint8), "two/q/1.png")
    data = read(tmp_path / "one", tmp_path / "two")
    np.testing.assert_allclose(data.X[["r2c3_red", "r2c3_blue"]], [[1, 1], [0.2, 0]])


def test_a_large_photo_is_scaled_down_in_proportion(save):
    data = read(save(np.full((900, 1800), 51, np.uint8), "1.jpg"))
    assert data.columns[-1] == "r100c200"
    np.testing.assert_allclose(data.X, 0.2, atol=0.01)


def test_a_model_tells_the_size_and_the_colours(save):
    model = Layout(("r1c2",), frozenset(), "label", unused=("r1c1", "r2c3"))
    path = save(np.full((9, 9, 3), (255, 0, 0), np.uint8), "new.png")
    data = read(path, layout=model)
    assert data.X.to_dict("list") == {"r1c2": [pytest.approx(0.299, abs=0.002)]}
    assert data.extras["file"].tolist() == ["new.png"]
    with pytest.raises(InputError, match='trained on "a"'):
        read(path, layout=Layout(("a",), frozenset(), "label"))


def test_a_listing_gives_the_classes(save, write, tmp_path):
    save(GREY, "img/1.png"), save(GREY, "img/2.png")
    listing = write("image,label\nimg/2,q\nimg/1.png,p\n", "labels.csv")
    assert read(tmp_path).y.tolist() == read(listing).y.tolist() == ["q", "p"]


def test_a_bomb_and_a_damaged_image_are_refused(save, write):
    for side in (12_000, 90_000):
        with pytest.raises(InputError, match="pixels, the limit"):
            read(write(b"P5 %d %d 255\n" % (side, side), "1.pgm"))
    with pytest.raises(InputError, match=r"2\.png cannot be read as an image"):
        read(write(save(GREY, "1.png").read_bytes()[:45], "2.png"))


def test_a_table_that_starts_like_an_image_is_a_table(write):
    assert read(write("BMI,label\n20,p\n")).columns == ["BMI"]
    assert read(write("P1 P2 label\n2 3 p\n")).columns == ["P1", "P2"]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(arrays(np.uint8, st.tuples(st.integers(1, 5), st.integers(1, 5), st.just(3))))
def test_written_pixels_come_back(tmp_path_factory, pixels):
    path = tmp_path_factory.mktemp("images") / "1.png"
    Image.fromarray(pixels).save(path)
    found = read(path).X.to_numpy().reshape(*pixels.shape[:2], -1)
    np.testing.assert_array_equal(np.broadcast_to(found, pixels.shape), pixels / 255)
