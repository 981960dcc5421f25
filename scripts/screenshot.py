"""Makes the pictures in docs/images: `cl ui` on the project that `cl demo --keep` leaves.

Run it with the development environment's Python. It needs `chromium` on the PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pexpect
from playwright.sync_api import Page, sync_playwright

IMAGES = Path(__file__).resolve().parent.parent / "docs/images"
CL = str(Path(sys.executable).with_name("cl"))
WIDTH = 1180
MOST_BYTES = 200_000


def photograph(page: Page, name: str, last: str, home: Path) -> None:
    """From the top of the page to the end of the element `last`."""
    if str(home) in page.content():
        sys.exit("The page shows a path of this machine.")
    page.evaluate("scrollTo(0, 0)")
    bottom = page.locator(last).first.evaluate("element => element.getBoundingClientRect().bottom")
    bar = page.evaluate("document.querySelector('#bar')?.offsetHeight ?? 16")
    page.set_viewport_size({"width": WIDTH, "height": round(bottom + bar + 9)})
    picture = page.screenshot()
    if len(picture) > MOST_BYTES:
        sys.exit(f"{name} has {len(picture):,} bytes, and may have {MOST_BYTES:,}.")
    (IMAGES / name).write_bytes(picture)
    print(f"Wrote {IMAGES / name} ({len(picture):,} bytes).")


def review(page: Page, home: Path) -> None:
    page.wait_for_selector("#inbox")
    photograph(page, "inbox.png", "#inbox", home)
    page.click("#to-round-totals")
    page.click(".file .add i")
    page.keyboard.type("Does this round half a cent up, as the till does?")
    photograph(page, "review.png", ".file", home)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium on the PATH. `.ci/tools` installs it.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home = Path(folder).resolve()
        (home / ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.com\n")
        env = {"HOME": str(home), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run([CL, "demo", "--keep", "demo"], cwd=home, env=env, check=True, stdout=subprocess.DEVNULL)
        with pexpect.spawn(CL, ["ui", "--no-open"], cwd=home / "demo/shop", env=env, encoding="utf-8") as terminal:
            terminal.expect(r"(http://\S+)\s")
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            page.set_viewport_size({"width": WIDTH, "height": 800})
            page.goto(terminal.match[1])
            review(page, home)


if __name__ == "__main__":
    main()
