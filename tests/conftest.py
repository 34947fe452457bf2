import os
import shutil
from contextlib import contextmanager

import pytest
from hypothesis import settings

pytest_plugins = ["fleet"]

# No deadline: the first example of a test may have to compile a kernel.
settings.register_profile("patrec", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("patrec")


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or the one that `playwright install chromium` fetched."""
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens an address. On leaving, there must have been no error and no request elsewhere."""

    @contextmanager
    def opened(address, width=1100):
        address = address if isinstance(address, str) else address.as_uri()
        own = address if address.startswith("file:") else "/".join(address.split("/")[:3]) + "/"
        faults = []

        def guard(route):
            if route.request.url.startswith(own):
                route.continue_()
            else:
                faults.append(f"request for {route.request.url}")
                route.abort()

        page = browser.new_page(viewport={"width": width, "height": 900})
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.route("**/*", guard)
        try:
            page.goto(address)
            yield page
        finally:
            page.close()
        assert faults == []

    return opened
