import re

import httpx
import pytest
from playwright.sync_api import expect

import patrec
from patrec.serve import create_app

LABELS = {
    "air": "<img src=x onerror=alert(1)>",
    "ethanol": "乙醇",
    "ammonia": "unbroken" * 20,
}
TOKEN = {"authorization": "Bearer s3cret"}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def address(kit):
    table = kit.gases(300).rename(columns={"a": "<b>甲</b>"})
    model = patrec.Recognizer("gaussian").fit(table.iloc[:, :4], table["gas"].map(LABELS))
    with kit.running(create_app(model, token="s3cret", tell=print)) as address:
        yield address


def post(address, table):
    rows = table.iloc[:, :4].to_numpy().tolist()
    httpx.post(f"{address}/predict", json=rows, headers=TOKEN).raise_for_status()


def test_the_live_page_follows_decisions_and_drift_and_keeps_labels_as_text(kit, address, visit):
    with visit(f"{address}/#token=s3cret", width=360) as page:
        expect(page.locator("#latest")).to_have_text("None yet")
        assert "s3cret" not in page.url
        post(address, kit.gases(60))
        for label in LABELS.values():
            expect(page.locator("#rows")).to_contain_text(label)
        expect(page.locator("#traces")).to_contain_text("<b>甲</b>")
        assert page.locator("#traces path").count() == 6
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        expect(page.locator("#drift")).to_contain_text("No drift alarm")
        table = kit.gases(400)
        post(address, table.assign(a=table["a"] * 1.5, d=table["d"] * 1.2))
        expect(page.locator("#drift")).to_contain_text("The sensors have moved")


def test_the_api_page_asks_for_the_token_and_can_try_a_route(address, visit):
    with visit(f"{address}/docs") as page:
        page.fill("#token", "s3cret")
        page.click("#unlock button")
        health = page.locator("section", has_text="GET /health")
        health.locator("button").click()
        expect(health.locator(".result")).to_contain_text('"status": "ok"')
        expect(page.locator("textarea")).to_have_value(re.compile("甲"))
