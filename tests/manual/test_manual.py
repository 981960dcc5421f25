"""The manual, the schemas and the product stay in step."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from changeloop.cli.answer_schema import AboutOneChange, AboutSeveralChanges

from support import CLAIM, NEW_TEST, TOOLS, write

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


def test_the_tutorial_runs_and_says_what_it_shows(tmp_path):
    if not shutil.which("npm"):
        pytest.skip("the tutorial's sample needs Node")
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE | re.DOTALL)
    script = "".join(text for kind, text in blocks if kind == "sh")
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "npm_config_offline": "true"}
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [text for kind, text in blocks if kind == "text" and text.strip() not in done.stdout] == []


def test_the_reference_and_the_schemas_are_as_generated():
    generated = runpy.run_path(str(ROOT / "scripts/generate.py"))["generated"]()
    assert [path for path, text in generated.items() if (ROOT / path).read_text() != text] == [], (
        "run scripts/generate.py"
    )


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for path, _, anchor in (
            link.partition("#") for link in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text())
        ):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            if not target.exists() or (
                anchor and anchor not in (re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)
            ):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_real_files_fit_their_schemas(project):
    def fits(data, name):
        jsonschema.validate(data, project.cl("schema", name)["schema"])
        return True

    assert fits(project.config, "config")
    assert fits(yaml.safe_load((ROOT / "changeloop.yaml").read_text()), "config")
    assert fits({"claims": [CLAIM, CLAIM | {"tests": "one_test"}]}, "claims")
    with pytest.raises(jsonschema.ValidationError):
        fits(project.config | {"chekcs": {}}, "config")


def test_real_answers_fit_their_models_with_no_key_to_spare(project):
    answers = [project.cl("change", "new", "draft"), project.cl("prove", "draft", expect=2)]
    sandbox = project.change(files={"tests/test_rounding.py": NEW_TEST})
    answers.append(project.cl("prove", "round", expect=1))
    write(sandbox, {"tests/test_rounding.py": "def test_rounds():\n    pass\n"})
    answers.append(project.cl("prove", "round", expect=1))
    answers.append(project.cl("waive", "round", "claim-vacuous", "--reason", "A sample", "--yes"))
    answers += [project.land("round"), project.cl("status", "round"), project.cl("change", "abandon", "draft")]
    for answer in answers:
        assert AboutOneChange.model_validate(answer.json).model_dump(exclude_unset=True) == answer.json
    listed = project.cl("change", "list", "--all").json
    assert AboutSeveralChanges.model_validate(listed).model_dump(exclude_unset=True) == listed
    jsonschema.validate(listed, json.loads((ROOT / "schemas/answer.json").read_text()))


def test_the_shell_completes_commands_and_open_changes(quick):
    quick.note()

    def completions(words):
        env = {"_CL_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return quick.run(env=env).out.split()

    assert (completions("cl pro"), completions("cl prove n"), completions("cl land ")) == (
        ["prove"],
        ["note"],
        ["note"],
    )


def test_the_shipped_workflow_passes_actionlint():
    actionlint = shutil.which("actionlint", path=f"{TOOLS}/env/bin:{os.environ['PATH']}")
    if not actionlint:
        pytest.skip("needs actionlint, which .ci/tools installs")
    done = subprocess.run([actionlint, *ROOT.glob("examples/github/*.yml")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
