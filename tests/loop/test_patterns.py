"""Path patterns, against git's own reading of them."""

import subprocess

import pytest

from changeloop.contract import patterns

PATHS = [
    *("setup.py", "src/setup.py", "src/shop/prices.py", "src/shop/prices.pyi", "docs/src/guide.md", "Dockerfile"),
    *("tests/test_a.py", "tests/data/a b.json", "цены/итог.py", "compose.yml", "compose.yaml", "#notes", "a[1].txt"),
]


@pytest.mark.parametrize(
    "listed",
    [
        *(["*.py"], ["/setup.py"], ["src/"], ["/src/"], ["src/*"], ["src/**"], ["**/shop/*.py?"], ["**"], ["absent"]),
        *(["[Dd]ockerfile"], ["*.py[a-z]"], ["compose.y*ml"], ["a b.json"], ["цены/"], [r"\#notes"], [r"a\[1\].txt"]),
        *(["/src/shop/*.py"], ["/src/**/*.py"], ["*.py", "!/src/shop/**"], ["/цены/итог.py"], ["/src/s*/"]),
        *(["*.py", "!test_*"], ["*.py", "!absent", "*.md"], ["*.py", "!*.py", "absent", "!absent", "setup.py"]),
    ],
    ids=" ".join,
)
def test_patterns_select_what_git_would_ignore(empty, listed):
    empty.git("init", "-q")
    (empty.root / ".gitignore").write_text("".join(f"{pattern}\n" for pattern in listed))
    ignored = subprocess.run(
        ["git", "check-ignore", "-z", "--stdin"], cwd=empty.root, input="\0".join(PATHS), capture_output=True, text=True
    )
    assert patterns.select(listed, PATHS) == ignored.stdout.split("\0")[:-1]
