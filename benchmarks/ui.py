"""`cl ui` on a diff of 200 Python files: `uv run python -m benchmarks.ui`. It needs `chromium` on the PATH."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.speed.repositories import CL, run

FILES = 200
FUNCTIONS = 50
ROUNDS = 5


def write_sources(root: Path, factor: int) -> None:
    """Between two factors, every fourth line differs."""
    body = "".join(f"def price_{n}(count):\n    return count * {factor} + {n}\n\n\n" for n in range(FUNCTIONS))
    (root / "src").mkdir(exist_ok=True)
    for number in range(FILES):
        (root / f"src/module_{number:03}.py").write_text(f'"""Module {number}."""\n{body}')


def build(root: Path) -> None:
    root.mkdir()
    write_sources(root, 2)
    (root / "changeloop.yaml").write_text("version: 1\nchecks: {unit: {run: 'true'}}\n")
    run("sh", "-c", "git init -q -b main && git add . && git commit -qm Start", cwd=root)
    run(CL, "change", "new", "wide", "--why", "Prices rise", cwd=root)
    sandbox = root.with_name("shop.sandboxes") / "wide"
    write_sources(sandbox, 3)
    (sandbox / "openspec/changes/wide/claims.yaml").write_text("claims: [{id: rise, says: They rise, check: unit}]\n")
    run(CL, "prove", "wide", cwd=root)


def one_round(page: Page, address: str) -> tuple[float, float, float]:
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(address)
    shown = time.perf_counter()
    page.wait_for_selector("#file-1 .diff")
    first = time.perf_counter()
    page.dispatch_event(f'a[href="#file-{FILES}"]', "click")
    page.wait_for_selector(f"#file-{FILES} .diff")
    return shown - started, first - started, time.perf_counter() - first


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="cl-ui-") as folder, sync_playwright() as playwright:
        os.environ["HOME"] = folder
        Path(folder, ".gitconfig").write_text("[user]\nname = B\nemail = b@example.com\n")
        build(root := Path(folder, "shop").resolve())
        words = [CL, "ui", "--no-open", "--read-only"]
        with subprocess.Popen(words, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = next(line for line in server.stdout or () if line.startswith("Open ")).split()[1]
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(link)
                page.wait_for_selector("#inbox")
                address = f"{page.url}change?id=wide"
                _, *rounds = (one_round(page, address) for _ in range(ROUNDS + 1))
            finally:
                server.terminate()
    figures = " | ".join(f"{statistics.median(times):.2f} s" for times in zip(*rounds, strict=True))
    print("| Diff | The page | With its first diff | A jump to the last file |\n|---|---|---|---|")
    print(f"| {FILES} files, {2 * FILES * FUNCTIONS:,} changed lines | {figures} |")


if __name__ == "__main__":
    main()
