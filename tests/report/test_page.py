import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec import InputError
from patrec.report import Page

HOSTILE = '<script>alert(1)</script><img src="http://example.invalid/x" onerror=f()> id="a" &amp;'


def scatter(count=20, title=""):
    ax = Page.axes()
    ax.scatter(*np.random.default_rng(count).random((2, count)))
    ax.set_title(title, parse_math=False)
    return ax


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    page = Page(HOSTILE, HOSTILE).verdict(HOSTILE, [HOSTILE], [HOSTILE, (HOSTILE, HOSTILE)])
    page.key_figures({HOSTILE: (HOSTILE, HOSTILE)}).section(HOSTILE).text(HOSTILE)
    page.bullets([HOSTILE]).facts({HOSTILE: HOSTILE}).code(HOSTILE * 5, HOSTILE)
    page.links([(HOSTILE, "javascript:alert(1)", HOSTILE)])
    page.table(pd.DataFrame({HOSTILE: [HOSTILE], "x" * 200: 1.5}, [HOSTILE]), HOSTILE)
    page.figure(scatter(title="<b>气体</b> $x$ \x01"), HOSTILE).figure(scatter(50_000), "Dense")
    page.slider([(scatter(title=f"frame {n}"), f"caption {n}") for n in (1, 2, 3)], start=2)
    return page.save(tmp_path_factory.mktemp("page") / "page.html")


def test_text_that_looks_like_html_stays_text(file, visit):
    with visit(file) as page:
        assert page.title() == HOSTILE
        assert page.locator("img, b, main script").count() == 0
        assert page.inner_text("h1") == page.inner_text("td") == HOSTILE
        assert page.get_by_text("<b>气体</b> $x$").count() == 1
        assert page.evaluate("document.querySelector('.links a').protocol") == "file:"


def test_no_two_elements_share_an_id_and_every_reference_has_its_target(file):
    text = "".join(re.findall(r"<svg.*?</svg>", file.read_text("utf-8"), re.S))
    ids = re.findall(r' id="([^"]+)"', text)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([^")]+)', text)) == set(ids)


def test_a_dense_layer_becomes_a_picture(file):
    assert "data:image/png" in file.read_text("utf-8")
    assert file.stat().st_size < 400_000


def test_the_slider_follows_the_keyboard_and_prints_its_last_frame(file, visit):
    with visit(file) as page:
        frame, caption = page.locator(".frame:visible"), page.locator(".captions p:visible")
        assert "frame 2" in frame.text_content()
        page.locator(".slider input").press("Home")
        assert "frame 1" in frame.text_content()
        assert caption.inner_text() == "caption 1"
        page.emulate_media(media="print")
        assert "frame 3" in frame.text_content()
        assert caption.inner_text() == "caption 3"


def test_figures_stand_side_by_side_only_where_there_is_room(file, visit):
    for width, beside in (1100, True), (375, False):
        with visit(file, width) as page:
            first, second = (page.locator("figure").nth(at).bounding_box() for at in (0, 1))
            assert (first["y"] == second["y"]) == beside
            assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_page_works_inside_a_notebook(visit, tmp_path):
    page = Page("Steps").slider([(scatter(), "one"), ([scatter(), scatter()], "two")], start=1)
    (tmp_path / "notebook.html").write_text(page._repr_html_(), "utf-8")
    with visit(tmp_path / "notebook.html") as notebook:
        assert notebook.frame_locator("iframe").locator("output").inner_text() == "1 of 2"


def test_the_same_content_gives_the_same_bytes():
    assert len({Page("A").figure(scatter()).html() for _ in range(2)}) == 1


def test_drawing_leaves_matplotlib_and_the_figure_as_they_were():
    import matplotlib

    ax, before = scatter(5000), dict(matplotlib.rcParams.copy().find_all("svg"))
    Page("A").figure(ax)
    assert dict(matplotlib.rcParams.copy().find_all("svg")) == before
    assert not ax.collections[0].get_rasterized()


@given(st.text(st.characters()))
def test_any_text_can_be_saved_and_adds_no_tag(text):
    def tags(text):
        html = Page(text).verdict(text, text, [text]).bullets([text]).html()
        return re.findall(r"</?(?!span)\w+", html.encode().decode())

    assert tags(text) == tags("plain")


@pytest.mark.parametrize("options", [{"frames": []}, {"frames": [([], "a")], "start": 2}])
def test_a_slider_without_its_opening_frame_is_refused(options):
    with pytest.raises(InputError, match="frame"):
        Page("A").slider(**options)


def test_a_page_that_cannot_be_written_says_why(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        Page("A").save(tmp_path / "missing" / "page.html")
