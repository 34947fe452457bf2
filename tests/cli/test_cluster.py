import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

TWENTY = "0,0 1,0 0,1 1,1 2,1 1,2 2,2 3,2 6,6 7,6 8,6 6,7 7,7 8,7 9,7 7,8 8,8 9,8 8,9 9,9"
TWENTY = TWENTY.replace(" ", "\n")


@pytest.fixture
def twenty():
    Path("bare.csv").write_text(f"{TWENTY}\n")
    Path("twenty.csv").write_text(f"x1,x2\n{TWENTY}\n")


@pytest.fixture
def photo():
    pixels = np.zeros((20, 30, 3), np.uint8)
    pixels[:, 10:] = 200, 30, 30
    Image.fromarray(pixels).save("photo.png")
    return pixels


@pytest.mark.parametrize("name", ["twenty.csv", "bare.csv"])
def test_a_last_column_of_measurements_is_a_feature(patrec, twenty, name):
    result = patrec("cluster", name)
    assert result.table.to_dict("list") == {"cluster": ["1"] * 8 + ["0"] * 12}
    assert "x1 1.25 ± 0.968, x2 1.125 ± 0.781" in result.err
    facts = patrec("cluster --json", name).json
    assert (facts["features"], facts["label"], facts["error_rate"]) == (["x1", "x2"], None, None)
    assert facts["clusters"][0]["centre"] == pytest.approx({"x1": 23 / 3, "x2": 22 / 3})
    assert facts["assignments"][0] == {"cluster": 1}


def test_with_out_the_description_takes_standard_output(patrec, twenty):
    result = patrec("cluster twenty.csv --out clusters.csv --clusters 3 --method ward")
    assert "3, by ward" in result.out
    assert (result.err, pd.read_csv("clusters.csv")["cluster"].nunique()) == ("", 3)
    assert "assignments" not in patrec("cluster twenty.csv --out clusters.csv --json").json


def test_a_label_gives_the_error_rate_and_rows_without_one_are_kept(patrec, iris):
    table = iris.assign(species=iris.species.mask(iris.index < 5))
    table.to_csv("named.csv", index=False)
    table.rename(columns={"species": "class"}).to_csv("usual.csv", index=False)
    named = patrec("cluster named.csv --label species --clusters 3 --json").json
    usual = patrec("cluster usual.csv --clusters 3 --json").json
    assert named["error_rate"] == usual["error_rate"] < 0.2
    assert (named["rows"], named["features"]) == (150, [*"abcd"])
    assert '--label "species"' in patrec("cluster named.csv --clusters 3").err


def test_identifiers_come_first_as_written(patrec, iris):
    names = {"id": [f"{12345678 + row:010}" for row in range(150)]}
    names["name"] = [f"=flower {row}" for row in range(150)]
    iris.assign(**names).to_csv("flowers.csv", index=False)
    table = patrec("cluster flowers.csv --ignore species").table
    assert table.columns.tolist() == ["id", "name", "cluster"]
    assert table["id"].tolist() == names["id"]
    assert table["name"][0] == "'=flower 0"


def test_standard_input_keeps_long_numbers_whole(patrec, monkeypatch):
    rows = "".join(f"{1234567890 + n},{row}\n" for n, row in enumerate(TWENTY.split()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"id,a,b\n{rows}".encode())))
    assert patrec("cluster -").table["id"][19] == "1234567909"


def test_an_image_is_written_beside_its_input_under_a_new_name(patrec, photo):
    before = Path("photo.png").read_bytes()
    assert "photo-segmented.png" in patrec("cluster photo.png").out
    facts = patrec("cluster photo.png --json").json
    assert (facts["out"], facts["n_clusters"]) == ("photo-segmented-2.png", 2)
    assert Path("photo.png").read_bytes() == before
    assert patrec("cluster photo.png --out two.bmp").code == 0
    for name in "photo-segmented.png", "two.bmp":
        with Image.open(name) as image:
            assert (np.asarray(image) == photo).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("twenty.csv --clusters 0", "--clusters takes auto"),
        ("twenty.csv --clusters 21", "twenty.csv: Cannot make 21 clusters"),
        ("twenty.csv --method best", "Choose one of cmeans"),
        ("twenty.csv --label y", 'no column "y"'),
        ("twenty.csv --out twenty.csv", "also an input"),
        ("photo.png --out photo.png", "also an input"),
        ("photo.png --out photo.csv", "End its name in .png"),
        ("photo.png --label y", "--label is for tables"),
        ("broken.png", "cannot be read as an image"),
        ("absent.png", "does not exist"),
    ],
)
def test_bad_input_gets_one_message(patrec, twenty, photo, line, message):
    Path("broken.png").write_bytes(Path("photo.png").read_bytes()[:60])
    result = patrec(f"cluster {line}")
    assert (result.code, result.out) == (2, "")
    assert message in result.err
