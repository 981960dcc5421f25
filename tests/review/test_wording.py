"""Edits that look like work and answer no rejection, beside their nearest neighbours that do."""

import pytest

from changeloop.change.substance import of_file

from support import DOCS_CLAIM

IDLE = {
    "quotes": ("a.md", "Prices are net", 'Prices are "net"'),
    "dashes and brackets": ("a.md", "Prices are net", "- Prices \u2014 are (net)\n\n---"),
    "emphasis": ("a.md", "Prices are net", "# `Prices` are _net_"),
    "invisible": ("a.md", "Prices are net", "Pri\u00adces are\u2060 net"),
    "accents": ("a.md", "Caf\u00e9", "Cafe\u0301"),
    "yaml layout": ("a.yaml", "a:\n- b: [1,2]", "a:\n    -   b:  [1, 2]"),
    "ignore file": (".gitignore", "build/", "#done\nbuild/"),
    "requirements": ("requirements.txt", "rich", "rich  # done"),
    "script": ("bin/tool", "#!/bin/sh\nrm a", "#!/bin/sh\n# done\nrm a"),
    "rust doc": ("a.rs", "fn a() {}", "/// Done.\nfn a() {}"),
    "php doc": ("a.php", "<?php a();", "<?php /** Done. */ a();"),
    "jsx comment": ("a.tsx", "<a>b</a>", "<a>{/* done */}b</a>"),
    "range": ("a.md", "Lines 1-5", "Lines 1 - 5"),
    "yaml block": ("a.yaml", "run: |\n  a\n  b", "run: |\n  a \n\n  b"),
    "unknown format": ("a.svelte", "a()", "// done\na()"),
}
REAL = {
    "empty object": ("a.tsx", "useState()", "useState({})"),
    "selector": ("a.svelte", "#app { color: red }", "#app { color: blue }"),
    "colour": ("a.csv", "#ff0000,red", "#ee0000,red"),
    "heading": ("a.mdx", "# Install", "# Setup"),
    "macro": ("a.h.in", "#define A 1", "#define A 2"),
    "division": ("bin/tool", "print(n // 2)", "print(n // 3)"),
    "registry": (".npmrc", "//a/:always-auth=true", "//b/:always-auth=true"),
    "yaml space": ("a.yaml", 'a: "Name:"', 'a: "Name: "'),
    "option": ("a.md", "Run `tool -force`", "Run `tool --force`"),
    "fenced option": ("a.md", "```sh\ntool -f\n```", "```sh\ntool -F\n```"),
    "sign": ("a.md", "Add 5", "Add -5"),
    "percent": ("a.md", "Add 5", "Add 5%"),
    "comparison": ("a.md", "a < b", "a > b"),
    "name": ("a.md", "Call net_price", "Call net price"),
    "yaml quotes": ("a.yaml", "a: no", 'a: "no"'),
    "yaml template": ("a.yaml", "{{ if a }}\nb: 1: 2", "{{ if a }}\nb: 1: 3"),
    "yaml escape": ("a.yaml", r'a: "\UFFFFFFFF"', r'b: "\UFFFFFFFF"'),
    "interpreter": ("bin/tool", "#!/bin/sh\nrm a", "#!/bin/bash\nrm a"),
    "address": ("requirements.txt", "https://a/b#egg=c", "https://a/b#egg=d"),
    "glob": ("a.rs", 'f("/**/a");', 'f("/**/b");'),
}


@pytest.mark.parametrize(("path", "before", "after"), IDLE.values(), ids=IDLE)
def test_an_idle_edit_is_no_answer(path, before, after):
    assert of_file(path, before.encode()) == of_file(path, after.encode())


@pytest.mark.parametrize(("path", "before", "after"), REAL.values(), ids=REAL)
def test_a_small_real_edit_is_an_answer(path, before, after):
    assert of_file(path, before.encode()) != of_file(path, after.encode())


@pytest.mark.parametrize("path", ["a.md", "a.py", "a.yaml", "a.tsx", ".gitkeep"])
def test_an_empty_file_is_no_work(path):
    assert of_file(path, b"") == []


def test_repeating_a_claim_is_no_answer(quick):
    quick.note()
    quick.cl("reject", "note", "--reason", "Say more", "--yes")
    quick.contract("note", [DOCS_CLAIM, DOCS_CLAIM | {"id": "again", "says": "It says more"}])
    assert quick.cl("prove", "note", expect=1).blockers == {"rejected"}
