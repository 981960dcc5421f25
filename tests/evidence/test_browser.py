import shutil
from pathlib import Path

import pytest
import yaml

from support import TOOLS

EXAMPLE = Path(__file__).parents[2] / "examples/browser"
AXE = TOOLS / "node_modules/axe-core"


def test_the_example_proves_a_claim_in_chromium_and_axe_finds_a_lost_label(empty, artifacts):
    if not shutil.which("chromium") or not AXE.is_dir():
        pytest.skip("Chromium or axe-core is not installed; .ci/tools installs them")
    shutil.copytree(EXAMPLE, empty.root, dirs_exist_ok=True)
    config = yaml.safe_load(empty.read("changeloop.yaml"))
    config["setup"]["run"] = (
        f"mkdir -p node_modules && ln -sfn '{AXE}' node_modules/axe-core"  # in place of the network
    )
    (empty.root / "changeloop.yaml").write_text(yaml.safe_dump(config))
    empty.git("init", "-q", "-b", "main")
    empty.git("add", ".")
    empty.git("commit", "-q", "-m", "Start")
    sandbox = empty.change("strangers", {}, **yaml.safe_load(empty.read("strangers.claims.yaml")))
    empty.git("apply", "strangers.patch", cwd=sandbox)

    answer = empty.cl("prove", "strangers")
    assert (answer.claim("greets")["on_base"], answer.claim("accessible")["on_base"]) == ("red", "green")
    assert artifacts(empty, answer.check("browser"))["test_greets_a_stranger.png"].startswith(b"\x89PNG")

    page = sandbox / "site/index.html"
    page.write_text(page.read_text().replace("<label>Name ", "").replace("</label>", ""))
    answer = empty.cl("prove", "strangers", expect=1)
    assert answer.claim("accessible")["status"] == "fail"
    assert "label" in answer.check("browser")["failures"][0]["message"]
