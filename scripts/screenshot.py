"""Makes docs/images/review.png: proves a change in a temporary shop, and photographs its review page.

Run it with the development environment's Python. It needs `chromium` on the PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).resolve().parent.parent / "docs/images/review.png"
MOST_BYTES = 200_000

SHOP = {
    "changeloop.yaml": """\
version: 1
checks:
  lint:
    run: ruff check --no-cache .
  unit:
    run: python -B -m pytest -q -p no:cacheprovider --junitxml="$CL_REPORT"
    report: junit
""",
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "openspec/specs/basket/spec.md": """\
# basket Specification

## Purpose
How the things in a basket are added up to what the customer pays.

## Requirements

### Requirement: Totals
The shop SHALL add prices up.

#### Scenario: Two prices
- **WHEN** a basket holds two things
- **THEN** its total is their sum
""",
    "src/basket.py": '''\
def total(prices):
    """What the customer pays."""
    return sum(prices)
''',
    "tests/test_basket.py": """\
from basket import total


def test_adds_prices():
    assert total([2, 3]) == 5


def test_keeps_all_digits():
    assert total([0.125]) == 0.125
""",
}
CHANGE = {
    "src/basket.py": '''\
def total(prices):
    """What the customer pays."""
    return round(sum(prices), 2)
''',
    "tests/test_basket.py": """\
from basket import total


def test_adds_prices():
    assert total([2, 3]) == 5


def test_rounds_to_cents():
    assert total([0.1, 0.2]) == 0.3
""",
    "openspec/changes/round-totals/specs/basket/spec.md": """\
## ADDED Requirements

### Requirement: Totals in cents
The shop SHALL round every total to whole cents.

#### Scenario: Tenths add up exactly
- **WHEN** a basket holds 0.10 and 0.20
- **THEN** its total is 0.30
""",
    "openspec/changes/round-totals/claims.yaml": """\
claims:
  - {id: rounds, scenario: Tenths add up exactly, check: unit, tests: [test_rounds_to_cents]}
  - {id: adds, says: Whole prices add up as before, check: unit, tests: [test_adds_prices], kind: kept}
retires:
  - {test: test_keeps_all_digits, why: Nobody can pay a part of a cent.}
""",
}


def write(folder: Path, files: dict[str, str]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def review_page(home: Path) -> Path:
    shop, page = home / "shop", home / "review.html"
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    env = {"HOME": str(home), "PATH": path, "GIT_CONFIG_NOSYSTEM": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run(*command: str) -> None:
        subprocess.run(command, cwd=shop, env=env, check=True)

    write(home, {".gitconfig": "[user]\nname = Demo\nemail = demo@example.com\n"})
    write(shop, SHOP)
    run("git", "init", "--quiet", "--initial-branch=main")
    run("git", "add", ".")
    run("git", "commit", "--quiet", "--message", "Open the shop")
    run("cl", "change", "new", "round-totals", "--why", "A basket of 0.10 and 0.20 asks for 0.30000000000000004.")
    write(home / "shop.sandboxes/round-totals", CHANGE)
    run("cl", "prove", "round-totals")
    run("cl", "report", "round-totals", "--out", str(page))
    return page


def photograph(page_file: Path, chromium: str) -> bytes:
    """From the top of the page to the end of the first file of the code diff."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1080, "height": 800})
        page.goto(page_file.as_uri())
        if str(page_file.parent) in page.content():
            sys.exit("The page shows a path of this machine.")
        bottom = page.locator("#code details").first.evaluate("file => file.getBoundingClientRect().bottom")
        return page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": 1080, "height": bottom + 9})


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium on the PATH. `.ci/tools` installs it.")
    with tempfile.TemporaryDirectory() as folder:
        picture = photograph(review_page(Path(folder).resolve()), chromium)
    if len(picture) > MOST_BYTES:
        sys.exit(f"The picture has {len(picture):,} bytes, and may have {MOST_BYTES:,}.")
    PICTURE.write_bytes(picture)
    print(f"Wrote {PICTURE} ({len(picture):,} bytes).")


if __name__ == "__main__":
    main()
