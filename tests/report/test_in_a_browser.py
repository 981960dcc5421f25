import base64
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from support import DELTA, DOCS_CLAIM, FIX, SCENARIO_CLAIM, SPEC, TOOLS

CHROMIUM = shutil.which("chromium", path=f"{TOOLS / 'env/bin'}{os.pathsep}{os.environ['PATH']}")
AXE = TOOLS / "node_modules/axe-core/axe.min.js"
HOSTILE = '</pre></code><img id=intruder src=x onerror="alert(1)"><script>alert(2)<\\script>{{ 7*7 }}\u202e'
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)

pytestmark = pytest.mark.skipif(not (CHROMIUM and AXE.exists()), reason="needs Chromium and axe-core: run .ci/tools")


def examine(page, file):
    """The page's text, once it has passed with everything unfolded: wide in the light, and on a phone in the dark."""
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    page.goto(Path(file).as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.evaluate(AXE.read_text())
    for width, scheme in ((1280, "light"), (360, "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not trouble
    assert page.locator("script, #intruder").count() == 0
    return page.inner_text("main")


def test_both_pages_are_sound_in_chromium(empty, with_history):
    docs = {"run": 'cat docs/*.md; cp docs/*.png "$CL_ARTIFACTS"; ! grep -r TODO docs', "inputs": ["docs/**"]}
    project = empty.start(
        {"unit": empty.unit_check, "docs": docs}, {"openspec/specs/prices/spec.md": SPEC, "docs/home.png": PIXEL}
    )
    with_history(project)
    project.change("round", FIX, [SCENARIO_CLAIM], {"prices": DELTA})
    project.land("round")
    files = {"docs/<img id=intruder>.md": f"TODO \x1b[31m{HOSTILE}\n", "docs/page.html": HOSTILE}
    project.change(
        "hostile", files, [DOCS_CLAIM | {"says": HOSTILE}, {"id": "reads", "says": HOSTILE, "check": "human"}]
    )
    project.cl("prove", "hostile", expect=1)
    project.cl("reject", "hostile", "--reason", HOSTILE, "--yes")
    landed, hostile, dashboard = (project.cl("report", *name)["file"] for name in (["round"], ["hostile"], []))

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page()
        text = examine(page, landed)
        sections = page.eval_on_selector_all("section", "all => all.map(section => section.id)")
        assert sections == ["verdict", "why", "claims", "specs", "code", "receipts", "timeline"]
        row = " ".join(page.inner_text(".matrix tbody tr").split())
        assert row.startswith("Tenths add up prices › Rounding rounds")  # noqa: RUF001
        assert row.endswith("test_rounds tests/test_rounding.py fail as it should pass")
        for expected in ("Requirement: Rounding", "round(sum(prices), 2)", "3 passed", "with the new tests"):
            assert expected in text
        assert str(project.base / "shop") not in text
        assert page.eval_on_selector("#receipts img", "image => image.naturalWidth") == 1
        page.focus("#code summary")
        page.keyboard.press("Enter")
        assert page.get_attribute("#code details", "open") is None

        text = examine(page, hostile)
        assert text.count(HOSTILE.replace("\u202e", "\\u202e")) >= 6
        assert "The check docs did not pass" in page.inner_text("#verdict")

        text = examine(page, dashboard)
        for expected in ("cl prove hostile", "1 of 2 scenarios", "force-push", "where 10 s is usual"):
            assert expected in text
