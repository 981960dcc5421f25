"""A cache that a check left is not taken for something that the install built."""

import sys

from support import write


def test_a_kept_cache_does_not_tie_a_later_install_to_the_whole_tree(empty, one_check, verdict):
    setup = {"run": f"{sys.executable} -m venv --without-pip .venv", "keep": ["cache.local/"], "env": ["FLAVOUR"]}
    check = {"run": "mkdir -p cache.local; touch cache.local/a", "inputs": ["docs/**"]}
    sandbox = one_check({".gitignore": ".venv/\n*.local\n"}, setup, **check)
    assert verdict()["status"] == "pass"
    assert not empty.cl("prove", "note", env={"FLAVOUR": "new"}).check("docs")["reused"]
    write(sandbox, {"src/other.py": ""})
    assert empty.cl("prove", "note", env={"FLAVOUR": "new"}).check("docs")["reused"]
