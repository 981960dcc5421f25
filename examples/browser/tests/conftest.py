import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, request):
    """The page that cl serves. A picture of how each test left it is kept with the receipt."""
    page = browser.new_page(viewport={"width": 640, "height": 360})
    page.goto(f"http://127.0.0.1:{os.environ['CL_PORT']}/")
    yield page
    page.screenshot(path=Path(os.environ["CL_ARTIFACTS"], f"{request.node.name}.png"))
    page.close()
