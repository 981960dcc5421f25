"""What the check of one package sees."""

import json
import os

import pytest

from changeloop.contract import needs
from changeloop.contract.schema import Check, Config
from changeloop.store.project import Project

from support import write


def npm(name, **fields):
    return json.dumps({"name": name, "version": "1.0.0", **fields})


def pyproject(name, rest=""):
    return f'[project]\nname = "{name}"\nversion = "1"\n{rest}\n'


def crate(name, rest=""):
    return f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n{rest}\n'


# In each, cart depends on money, whose tests need fakes. Nothing needs other.
FOLDERS = ("p/cart", "p/money", "p/[my] fakes", "p/other")
JAVASCRIPT = {
    "p/cart/package.json": "\ufeff" + npm("cart", dependencies={"cash": "workspace:@shop/money@*"}),
    "p/money/package.json": npm("@shop/money", devDependencies={"fakes": "^1.0.0"}),
    "p/[my] fakes/package.json": npm("fakes"),
    "p/other/package.json": npm("other", dependencies={"cart": "*"}),
}
NPM = JAVASCRIPT | {"package.json": npm("shop", workspaces=["p/*"])}
WORKSPACES = {
    "npm": NPM,
    "pnpm": JAVASCRIPT | {"package.json": npm("shop"), "pnpm-workspace.yaml": "packages:\r\n  - p/*\r\n"},
    "uv": {
        "pyproject.toml": pyproject("shop", 'dependencies = ["other"]\n[tool.uv.workspace]\nmembers = ["p/*"]'),
        "p/cart/pyproject.toml": pyproject("cart", 'dependencies = ["Shop_Money[all]>=1"]'),
        "p/money/pyproject.toml": pyproject("shop-money", '[dependency-groups]\ndev = ["fakes"]'),
        "p/[my] fakes/pyproject.toml": pyproject("fakes"),
        "p/other/pyproject.toml": pyproject("other"),
    },
    "cargo": {
        "Cargo.toml": '[workspace]\nmembers = ["p/*"]\n[workspace.dependencies]\nmoney = {path = "p/money"}\n',
        "p/cart/Cargo.toml": crate("cart", "[dependencies]\nmoney.workspace = true"),
        "p/money/Cargo.toml": crate("money", '[dev-dependencies]\nf = {package = "fakes", path = "../[my] fakes"}'),
        "p/[my] fakes/Cargo.toml": crate("fakes"),
        "p/other/Cargo.toml": crate("other"),
    }
    | {f"{folder}/src/lib.rs": "// code\n" for folder in FOLDERS},
    "go": {
        "go.work": "go 1.21\n" + "".join(f'use "./{folder}"\n' for folder in FOLDERS),
        "p/cart/go.mod": "module shop.test/cart\nrequire shop.test/money v0.0.0\n",
        "p/money/go.mod": "module shop.test/money\n",
        "p/money/money_test.go": 'package money\nimport _ "shop.test/fakes/clock"\n',
        "p/[my] fakes/go.mod": "module shop.test/fakes\n",
        "p/other/go.mod": "module shop.test/other\n",
    },
}
CODE = {f"{folder}/code": "" for folder in FOLDERS}


def with_code(seen):
    return [folder for folder in FOLDERS if f"{folder}/code" in seen]


@pytest.mark.parametrize("name", WORKSPACES)
def test_a_package_sees_all_that_it_depends_on_and_no_other(tool, commit, sees, name):
    tool(name)
    commit(WORKSPACES[name] | CODE | {"scripts/build.sh": "", "README.md": ""})
    seen = sees("p/cart")
    assert with_code(seen) == ["p/cart", "p/money", "p/[my] fakes"]
    assert ("scripts/build.sh" in seen, "README.md" in seen) == (True, False)
    assert with_code(sees("p/[my] fakes")) == ["p/[my] fakes"]


def test_what_else_a_package_sees(tool, commit, sees):
    tool("npm")
    commit(NPM | CODE | {"p/money/a.test.ts": "", "p/money/b.test.ts": "", "p/cart/a.test.ts": "", "README.md": ""})
    assert {path for path in sees("p/cart") if ".test." in path} == {"p/cart/a.test.ts"}
    assert with_code(sees("p/cart", inputs=["p/other/", "!p/money/"])) == ["p/cart", "p/[my] fakes", "p/other"]

    commit({"p/cart/src/a.js": "import '../../other/index'\nread('../../README.md', '../../money/b.test.ts')"})
    assert {"p/other/code", "README.md", "p/money/b.test.ts"} <= sees("p/cart").keys()

    commit({"package.json": npm("shop", workspaces=["p/*"], devDependencies={"@shop/money": "*"})})
    assert with_code(sees("p/[my] fakes")) == ["p/money", "p/[my] fakes"]


def test_an_edit_to_another_crate_changes_nothing(tool, commit, sees):
    tool("cargo")
    commit(WORKSPACES["cargo"])
    before = sees("p/cart")
    commit({"p/other/src/lib.rs": "// more\n"})
    assert "p/other/src/lib.rs" in before
    assert sees("p/cart") == before


def test_the_tool_is_asked_once_and_without_an_answer_all_is_seen(tool, commit, sees, empty, monkeypatch):
    tool("npm")
    commit(NPM | CODE)
    sees("p/cart")
    path = os.environ["PATH"]
    write(empty.base, {"bin/npm": "#!/bin/sh\nexit 1\n"})
    (empty.base / "bin/npm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{empty.base}/bin:{path}")
    commit({"p/cart/code": "edited"})
    assert "p/other/code" not in sees("p/cart")

    commit({"p/other/package.json": npm("renamed")})
    assert "p/other/code" in sees("p/cart")
    monkeypatch.setenv("PATH", path)
    assert "p/other/code" not in sees("p/cart")


@pytest.mark.parametrize("edit", [{"p/money/package.json": "{[ ="}, {"package.json": npm("shop", workspaces=["p/m*"])}])
def test_a_broken_workspace_or_a_stranger_sees_everything(tool, commit, sees, edit):
    tool("npm")
    commit(NPM | CODE | edit)
    assert with_code(sees("p/cart")) == list(FOLDERS)


def test_a_crate_outside_the_workspace_leads_back_into_it(tool, commit, sees):
    tool("cargo")
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["p/*"]\nexclude = ["vendor"]\n',
        "p/cart/Cargo.toml": crate("cart", '[dependencies]\nfork = {path = "../../vendor/fork"}'),
        "vendor/fork/Cargo.toml": crate("fork", '[dependencies]\nother = {path = "../../p/other"}'),
        "vendor/fork/src/lib.rs": "",
    }
    commit(WORKSPACES["cargo"] | CODE | files)
    assert with_code(sees("p/cart")) == ["p/cart", "p/other"]


def test_a_package_is_built_before_the_helper_that_its_tests_use(tool, commit):
    tool("npm")
    project = commit(NPM | {"p/[my] fakes/package.json": npm("fakes", dependencies={"@shop/money": "*"})})
    check, tree = Check("true", package="p/cart", build="make"), project.git("rev-parse", "HEAD^{tree}")
    script = needs.of_check(Project(project.root), Config(1, {"unit": check}), check, tree).build
    assert script.index("p/money") < script.index("fakes")
