"""The architecture page's two recipes work, on a copy of the package."""

import re
import shutil
from pathlib import Path

from support import write

ROOT = Path(__file__).parents[2]


def example(page):
    return re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / page).read_text())[0]


def test_a_kind_of_check_and_a_command_can_be_added(empty):
    package = shutil.copytree(ROOT / "changeloop", empty.base / "site/changeloop")
    env = {"PYTHONPATH": str(package.parent)}

    def edit(path, old, new):
        text = (package / path).read_text()
        assert old in text
        (package / path).write_text(text.replace(old, new, 1))

    write(
        package,
        {"proof/builtin/long_lines.py": example("extending.md"), "cli/commands/count.py": example("architecture.md")},
    )
    edit("contract/plugins.py", '"secrets"', '"long-lines", "secrets"')
    edit("contract/rules.py", "OPTIONS:", "class LongLines(Section):\n    most: int = 120\n\n\nOPTIONS:")
    edit("contract/rules.py", '"secrets": Secrets', '"long-lines": LongLines, "secrets": Secrets')
    edit("contract/kinds.py", "READS_ONLY_THE_CHANGE = (", 'READS_ONLY_THE_CHANGE = ("long-lines", ')
    project = empty.start({"long": {"uses": "long-lines"}})
    write(project.cl("change", "new", "note", "--why", "Notes", env=env)["sandbox"], {"docs/a.md": "Short.\n"})
    project.contract("note", [])

    assert project.cl("prove", "note", env=env).check("long")["status"] == "pass"
    edit("proof/builtin/long_lines.py", 'trial.options["most"]', "3")
    assert project.cl("prove", "note", env=env, expect=1).check("long")["status"] == "fail"
    assert project.cl("count", env=env)["open"] == 1
