"""`--report` on each command, as Chromium shows it."""

import html
import os
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import patrec
from patrec.cli.commands import run

LABELS = [
    "<img src=x onerror=alert(1)>",
    r"$\frac{a}{b$",
    "乙醇（酒精）",
    "a very long name " * 12 + "x",
]
COLUMNS = ["<b>MQ3</b>", "$x_$", "金属氧化物传感器一号的稳态响应峰值", "long column " * 15 + "name"]
A4 = 680  # pixels between the margins
PAGES = {
    "training": "train day1.csv day2.csv --method gaussian --out nose.patrec",
    "evaluation": "evaluate nose.patrec later.csv",
    "data": "inspect day1.csv day2.csv",
    "model": "inspect nose.patrec",
    "clusters": "cluster day1.csv --out clusters.csv",
    "image": "cluster photo.png",
    "selection": "select day1.csv --keep 1",
    "picking": "recalibrate nose.patrec later.csv --pick 8 --out picks.csv",
    "recalibration": "recalibrate nose.patrec later.csv --label label --out new.patrec",
    "recordings": "train sniffs.csv --recording sniff --method gaussian --out sniffs.patrec",
    "windows": "train run.csv --window 6 --method gaussian --out run.patrec",
    "strings": "train strings.csv --method edit --out strings.patrec",
    "fifty": "train fifty.csv --method gaussian --out fifty.patrec",
}
SECTIONS = {
    "training": "audit|The samples|confused|confidence|Groups and drift|sensors matter|hardest",
    "evaluation": "confused|confidence|The samples|sensors have moved|sensors matter|hardest",
    "data": "audit found|The samples|The columns",
    "recordings": "The samples|confused|sensors matter|hardest",
    "windows": "The samples|confused|Drift|sensors matter|hardest",
    "strings": "The samples|confused|hardest",
}
# Texts of one figure that cover each other, stick out of it, or are too small to read.
FAULTS = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].filter(each => each.textContent.trim());
  const boxes = texts.map(each => each.getBoundingClientRect());
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  const size = text => parseFloat(getComputedStyle(text).fontSize) * svg.getScreenCTM().a;
  return texts.filter((text, at) => {
    const box = boxes[at];
    return box.left < frame.left - 2 || box.right > frame.right + 2 || size(text) < 7.5 ||
      boxes.slice(0, at).some(other => shared(box, other, "left", "right") > 2 &&
        shared(box, other, "top", "bottom") > 0.4 * Math.min(box.height, other.height));
  }).map(each => each.textContent);
})"""


def command(line):
    with pytest.raises(SystemExit) as stop:
        run(shlex.split(line))
    return stop.value.code


def table(seed, labels=LABELS, count=80):
    random, centres = np.random.default_rng(seed), np.random.default_rng(0).normal(0, 6, (50, 4))
    classes = random.permutation(np.arange(count) % len(labels))
    X = pd.DataFrame(50 + centres[classes] + random.normal(0, 0.7, (count, 4)), columns=COLUMNS)
    return X.assign(label=np.array(labels)[classes])


def write_files():
    random = np.random.default_rng(0)
    table(1).to_csv("day1.csv", index=False)
    second = table(2)
    second.loc[[3, 10], "label"] = ""
    second.loc[40, "label"] = LABELS[LABELS.index(second["label"][40]) - 1]
    second.to_csv("day2.csv", index=False)
    later = table(3)
    later[COLUMNS] *= [1.3, 1.2, 0.8, 1.4]
    later.to_csv("later.csv", index=False)
    table(4, [f"第{n}类 gas number {n}" for n in range(50)], 250).to_csv("fifty.csv", index=False)
    Image.fromarray(np.repeat([[[200, 0, 0], [0, 0, 200]]], 20, 1).repeat(30, 0).astype("u1")).save(
        "photo.png"
    )
    kinds = np.arange(24).repeat(12)
    rise = np.tile(np.arange(12.0), 24)[:, None] * np.where(
        kinds[:, None] % 2, [1, 2, 1], [2, 1, 1]
    )
    steps = pd.DataFrame(rise + random.normal(20, 0.3, rise.shape), columns=COLUMNS[:3])
    steps.assign(sniff=kinds, label=np.array(LABELS)[kinds % 2]).to_csv("sniffs.csv", index=False)
    states = np.arange(360) // 30 % 2
    run = pd.DataFrame(random.normal(states[:, None], 1, (360, 2)), columns=["a", "b"])
    run.assign(label=np.array(LABELS)[states]).to_csv("run.csv", index=False)
    strings = [
        "".join(random.choice([*"ab<&"], 20, p=np.roll([0.6, 0.2, 0.1, 0.1], n % 2)))
        for n in range(40)
    ]
    pd.DataFrame({"string": strings, "label": LABELS[:2] * 20}).to_csv("strings.csv", index=False)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Runs a command of PAGES, once, in the folder that it returns."""
    folder = tmp_path_factory.mktemp("reports")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_files()
        assert command(f"{PAGES['training']} --report training.html") == 0

    def made(name):
        if not (page := folder / f"{name}.html").exists():
            assert command(f"{PAGES[name]} --report {page.name}") == 0
        return page

    return folder, made


@pytest.fixture
def page_of(made, monkeypatch):
    monkeypatch.chdir(made[0])
    return made[1]


@pytest.mark.parametrize("name", PAGES)
def test_each_page_opens_with_its_verdict_and_is_legible_on_a_phone_and_on_paper(
    name, page_of, visit
):
    with visit(page_of(name), 375) as page:
        assert page.locator("main > :first-child h2").all_text_contents() == [
            "Verdict",
            "What to do next",
        ]
        headings = " ".join(page.locator("main > h2").all_text_contents())
        assert re.search(SECTIONS.get(name, "").replace("|", ".*"), headings)
        assert page.locator("svg").count() > 0
        assert page.locator("img, script, main b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert page.evaluate(FAULTS) == []
        heights = "[...document.querySelectorAll('thead')].map(each => each.offsetHeight)"
        assert max(page.evaluate(heights), default=0) < 160
        page.set_viewport_size({"width": A4, "height": 1000})
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") == A4


def test_labels_that_look_like_html_or_tex_are_drawn_as_written(page_of, visit):
    with visit(page_of("training")) as page:
        assert set(LABELS[1:3]) <= set(page.locator("svg text").all_text_contents())
        assert LABELS[0] in page.locator("td").all_text_contents()


def test_a_wrong_label_is_named_by_its_file_and_row_past_unlabelled_rows(page_of):
    doubted = re.search(
        "Probably mislabelled.*?</table>", page_of("training").read_text("utf-8"), re.S
    )
    assert re.findall(r"<tr><td>(.*?)</td><td[^>]*>(\d+)", doubted[0]) == [("day2.csv", "41")]


def run_suggested(page):
    lines = re.findall("<code>patrec (.*?)</code>", page.read_text("utf-8"))
    assert lines
    for line in lines:
        line = re.sub(r" --report \S+", "", html.unescape(re.sub("</?span.*?>", "", line)))
        line = line.replace(" NEW", " sniffs.csv")
        assert command(line + " --method gaussian" * line.startswith("train")) == 0


@pytest.mark.parametrize("name", ["data", "clusters", "image", "selection", "recordings"])
def test_the_suggested_commands_run_as_they_stand(name, page_of):
    run_suggested(page_of(name))


def test_the_suggested_commands_run_with_odd_file_names(page_of):
    model, data = shutil.copy("nose.patrec", "./-m.patrec"), "./-it's 第2天 $HOME & <b>.csv"
    shutil.copy("later.csv", data)
    assert command(shlex.join(["evaluate", model, data, "--report", "odd.html"])) == 0
    run_suggested(Path("odd.html"))


def test_an_input_too_large_to_hold_is_sampled_and_its_rows_are_named(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    whole = table(0, LABELS[:2], 6000)
    whole.to_csv("large.csv", index=False)
    small = partial(patrec.bulk.read_sample, whole_bytes=1000)
    monkeypatch.setattr(patrec.bulk, "read_sample", small)
    for line in "inspect --report a.html", "select --keep 1", "cluster --clusters 2 --out c.csv":
        assert command(f"{line} large.csv") == 0
        assert "6,000 rows, too many to hold" in " ".join(capsys.readouterr().err.split())
    assert "of the 6,000 rows" in Path("a.html").read_text("utf-8").partition("</section>")[0]
    found = pd.read_csv("c.csv")
    assert len(found) < len(whole)
    assert len({*zip(found["cluster"], whole["label"][found["row"] - 1], strict=True)}) == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train day1.csv --out m.patrec --report m.patrec", "another output"),
        ("cluster day1.csv --out m.patrec --report ./m.patrec", "another output"),
        ("select day1.csv --out m.patrec --report day1.csv", "also an input"),
        ("inspect nose.patrec --report nose.patrec", "also an input"),
        ("inspect --report day1.csv day2.csv", "not a page"),
        ("recalibrate nose.patrec later.csv --out m.patrec --report no/r.html", "no folder"),
        ("recalibrate nose.patrec later.csv --out m.patrec --report .", "is a folder"),
    ],
)
def test_a_bad_target_is_refused_before_any_work(line, cause, page_of, capsys):
    before = Path("day1.csv").read_bytes()
    assert command(line) == 2
    assert cause in capsys.readouterr().err
    assert not Path("m.patrec").exists()
    assert Path("day1.csv").read_bytes() == before


def test_a_report_that_cannot_be_written_does_not_cost_the_model(page_of, capsys, monkeypatch):
    replace = os.replace

    def full_for_pages(draft, target):
        if str(target).endswith(".html"):
            raise OSError(28, "No space left on device")
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", full_for_pages)
    assert command("recalibrate nose.patrec later.csv --out kept.patrec --report lost.html") == 2
    assert "Only the report is missing" in capsys.readouterr().err
    assert patrec.load("kept.patrec").validation_.kind == "recalibration"
    assert not Path("lost.html").exists()


def test_a_page_stays_small_whatever_the_rows_classes_and_names():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(30_000, 20))).rename(columns=lambda n: f"{n}" + "x" * 5000)
    y = np.array([f"{n}" + "长" * 1000 for n in range(500)], object)[np.arange(len(X)) % 500]
    assert len(patrec.report.data_report(X, y, findings=[]).html().encode()) < 1_000_000
