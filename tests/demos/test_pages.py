"""Each demo runs once, and its page is read in a browser."""

import ast
import io
import json
import re
import shlex
from contextlib import redirect_stdout
from importlib import import_module
from importlib.resources import files

import pytest

from patrec.cli.commands import run
from patrec.demos import DEMOS, run_demo

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::patrec.errors.DataNote")


def number(text, pattern):
    return float(re.search(pattern, text)[1])


def row(text, name):
    return [float(cell.rstrip("%")) for cell in re.search(f"^{name}\t(.*)", text, re.M)[1].split()]


def check_cmeans(text):
    assert "1\t20\t[2, 18]\t(0, 0.5), (5.6667, 5.3333)" in text
    assert "3\t0\t[8, 12]\t(1.25, 1.125), (7.6667, 7.3333)\t37.7083" in text
    assert "(0.5, 0.5), (3.5, 2)\t17.5000" in text
    low, high = map(float, re.search(r"95% interval ([\d.]+)% to ([\d.]+)%", text).groups())
    assert low < number(text, r"Bayes error\s+([\d.]+)%") == 3.6 < high


def check_perceptron(text):
    assert re.search(r"w1\s+\(0, -2, 0\)\s+w2\s+\(2, 0, -2\)\s+w3\s+\(-2, 0, -2\)", text)
    assert row(text, "largest function")[2] == 0 < row(text, "each against the rest")[2]


def check_vehicles(text):
    for goal in "0.01", "1e-05":
        error = number(text, rf"To an error of {goal}\s+24 of 24 right\s+E = (\S+)")
        assert error <= float(goal)


def check_hopfield(text):
    assert 'kind "stored", 0 dots from T' in text
    assert "The projection rule recalls 6 of 6" in text
    assert 0.1 <= number(text, r"([\d.]+)·N by outer product") <= 0.15
    assert number(text, r"([\d.]+)·N by projection") >= 0.5


def check_som(text):
    assert number(text, r"New wines right\s+(\d+) of 54") >= 49


def check_svm(text):
    # The nearest points of the two hulls are (1, 1) and (3, 3).
    assert re.search(r"w\s+\(0.5, 0.5\)\s+b\s+-2\s+Margin, 2/‖w‖\s+2.828", text)
    ours, theirs = re.search(r"is ([\d.]+) here and ([\d.]+) there", text).groups()
    assert float(ours) == pytest.approx(float(theirs), rel=1e-4)


def check_nose(text):
    assert "Smoke called unknown\n30 of 30" in text
    assert "The sensors have moved" in text
    assert row(text, "as trained")[0] < 50
    assert row(text, "with 10 labels")[0] > 85


def check_banknote(text):
    assert number(text, r"Credited rightly\s+([\d.]+)%") > 95
    refused = [row(text, name)[1] for name in ("copy, quality 0", "copy, quality 0.6", "genuine")]
    assert refused == sorted(refused, reverse=True)


def check_grid(text):
    assert number(text, r"A reduct needs (\d) of the 9") < 9
    assert number(text, r"of the rest\s+([\d.]+)%") < number(text, r"if forced\s+([\d.]+)%") < 10


def check_grammar(text):
    assert number(text, r"multiply to (\S+)\.") == pytest.approx(
        0.3 * 0.7 * 0.6**2 * 0.4 * 0.4 * 0.6, rel=1e-3
    )
    assert "fuuudf\taccepts\trejects" in text


def check_fuzzy(text):
    # The lake is 0.3 and 0.05 from the plateaus of "good": exp(−(0.3/0.8)²), 1 − ½·(0.3/1.3)².
    assert re.findall(r"lake\t7.2\t0.25\t([\d.]+)", text) == ["0.869", "0.973"]
    assert re.search(r"^spill\t.*\tunknown", text, re.M)


def check_views(text):
    correct, wrong, _, strangers = row(text, "covers")
    assert (correct > 98, wrong, strangers < 15) == (True, 0, True)
    assert "older cover is 0.000" in text


def follow_the_commands(done, text):
    """They must give the figures that the page got from Python."""
    accuracies = []
    for command in done.commands:
        assert command in text
        out = io.TextIOWrapper(io.BytesIO(), "utf-8")
        with redirect_stdout(out), pytest.raises(SystemExit, match=r"^0$"):
            run([*shlex.split(command)[1:], *["--json"] * ("evaluate" in command)])
        out.flush()
        if "evaluate" in command:
            accuracies.append(round(100 * json.loads(out.buffer.getvalue())["accuracy"], 1))
    assert accuracies == [row(text, name)[3] for name in ("as trained", "with 10 labels")]


def check_gradual_drift(page):
    correct = [int(each) for each in re.findall(r"Month \d+: (\d+)% correct", page)]
    assert correct[0] > 90 > 10 > correct[-1]
    assert sum(10 < each < 90 for each in correct) >= 3


@pytest.mark.parametrize("name", DEMOS)
def test_the_page_shows_the_known_results_and_its_sliders_work(name, tmp_path, visit, monkeypatch):
    done = run_demo(name, tmp_path)
    assert done.page.stat().st_size < 3_000_000
    with visit(done.page, width=375) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.locator("pre").last.text_content() == done.program.read_text("utf-8").strip()
        text = page.inner_text("main").partition("\nThe program\npython")[0]
        assert "What to try next" in text
        sliders = page.locator(".slider").all()
        assert sliders
        for slider in sliders:
            pictures = []
            for key in "Home", "End":
                slider.locator("input").press(key)
                pictures.append(slider.locator("svg:visible").first.screenshot())
            assert pictures[0] != pictures[1]
    globals()[f"check_{name}"](text)
    if name == "nose":
        check_gradual_drift(done.page.read_text("utf-8"))
    if done.commands:
        monkeypatch.chdir(tmp_path)
        follow_the_commands(done, text)


@pytest.mark.parametrize("name", DEMOS)
def test_the_program_imports_only_public_names(name):
    source = files("patrec.demos.programs").joinpath(f"{name}.py").read_text("utf-8")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("patrec"):
            assert node.module.count(".") == 1 or node.module == "patrec.report.plots"
            assert {each.name for each in node.names} <= set(import_module(node.module).__all__)
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
