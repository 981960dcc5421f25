"""From an unedited `cl init` to a proof."""

import json
import tarfile

import yaml

from support import write

CLAIM = {"id": "fix", "says": "It is fixed", "check": "unit-cart", "tests": ["fixed"]}


def ran(answer):
    return sorted(check["name"] for check in answer["checks"] if not check["reused"])


def member(name, body, *needs):
    """It must be built before it can be imported."""
    scripts = {"test": "node --test", "build": "mkdir -p dist && cp src.js dist/index.js", "prepare": "npm run build"}
    manifest = {"name": name, "main": "dist/index.js", "scripts": scripts, "dependencies": dict.fromkeys(needs, "*")}
    test = "require('node:test')('loads', () => require('./src.js'));\n"
    return {f"p/{name}/package.json": json.dumps(manifest), f"p/{name}/src.js": body, f"p/{name}/a.test.js": test}


def test_a_javascript_workspace(tool, commit, empty):
    tool("npm")
    project = commit(
        {"package.json": '{"workspaces": ["p/*"]}', ".gitignore": "dist/\n"}
        | member("money", "exports.unit = 1;")
        | member("tax", "exports.rate = 2;")
        | member("cart", "exports.total = require('money').unit;", "money")
    )
    project.cl("init", "--commit")
    test = "require('node:test')('fixed', () => require('assert').equal(require('./src.js').total, 2));\n"
    fix = {"p/cart/src.js": "exports.total = 2 * require('money').unit;", "p/cart/b.test.js": test}
    sandbox = project.change("fix", fix, [CLAIM])
    project.cl("prove", "fix")

    write(sandbox, {"p/cart/src.js": "exports.total = require('money').unit * require('tax').rate;"})
    undeclared = project.cl("prove", "fix", expect=1)
    assert (ran(undeclared), undeclared.check("unit-cart")["status"]) == (["unit-cart"], "fail")

    def due():
        return [check["name"] for check in project.cl("status", "fix")["checks"] if check["status"] != "pass"]

    write(sandbox, {"p/cart/package.json": member("cart", "", "money", "tax")["p/cart/package.json"]})
    project.run("prove", "fix")
    assert due() == []
    write(sandbox, {"p/tax/src.js": "exports.rate = 3;"})
    assert due() == ["unit-cart", "unit-tax"]
    assert project.cl("prove", "fix", expect=1).check("unit-cart")["status"] == "fail"

    write(sandbox, member("new", ""))
    assert project.cl("status", "fix").finding("package-unchecked")["blocking"]


def test_an_install_script_sees_no_package_so_an_edit_does_not_repeat_it(tool, commit, empty):
    tool("npm")
    script = f'echo install >> {empty.tally}; ! test -e "$INIT_CWD/p/a/code"'
    write(
        empty.base,
        {"package/package.json": json.dumps({"name": "n", "version": "1.0.0", "scripts": {"install": script}})},
    )
    with tarfile.open(empty.root / "n.tgz", "w:gz") as archive:
        archive.add(empty.base / "package", "package")
    checks = {name: {"package": f"p/{name}", "run": "test -d node_modules/n"} for name in ("a", "docs")}
    top = {"workspaces": ["p/*"], "dependencies": {"n": "file:n.tgz"}}
    setup = {"run": "npm install --no-package-lock --no-audit"}
    project = commit(
        {"changeloop.yaml": yaml.safe_dump({"version": 1, "jobs": 1, "setup": setup, "checks": checks})}
        | {"package.json": json.dumps(top), "p/a/package.json": "{}", "p/docs/package.json": "{}"}
        | {".gitignore": "node_modules/\n"}
    )
    sandbox = project.note(files={"p/a/code": "1"})
    project.cl("prove", "note")
    installs = project.runs("install")
    write(sandbox, {"p/a/code": "2"})
    assert ran(project.cl("prove", "note")) == ["a"]
    assert project.runs("install") == installs > 0


def test_a_cargo_workspace(tool, commit):
    tool("cargo")
    crate = '[package]\nname = "{}"\nversion = "1.0.0"\n[lib]\ndoctest = false\n[dependencies]\n{}'
    code = "pub fn total() -> u8 {{ {} }}\n#[test]\nfn runs() {{ total(); }}\n"
    project = commit(
        {
            "Cargo.toml": '[workspace]\nmembers = ["cart", "money"]\n',
            "cart/Cargo.toml": crate.format("cart", 'money = {path = "../money"}'),
            "cart/src/lib.rs": "extern crate money;\n" + code.format("money::UNIT"),
            "money/Cargo.toml": crate.format("money", ""),
            "money/src/lib.rs": "pub const UNIT: u8 = 1;\n",
        }
    )
    project.cl("init", "--commit")
    test = "extern crate cart;\n#[test]\nfn fixed() { assert_eq!(cart::total(), 2); }\n"
    sandbox = project.change("fix", {"money/src/lib.rs": "pub const UNIT: u8 = 2;\n", "cart/tests/a.rs": test}, [CLAIM])
    assert ran(project.cl("prove", "fix")) == ["build-money", "unit-cart"]
    write(sandbox, {"cart/src/lib.rs": code.format("3")})
    assert ran(project.cl("prove", "fix", expect=1)) == ["unit-cart"]


def test_a_crate_is_tested_with_the_features_that_the_others_turn_on(tool, commit):
    tool("cargo")
    crate = '[package]\nname = "{}"\nversion = "1.0.0"\n{}'
    project = commit(
        {
            "Cargo.toml": '[workspace]\nmembers = ["cart", "money"]\n',
            "cart/Cargo.toml": crate.format("cart", '[dependencies]\nmoney = {path = "../money", features = ["vat"]}'),
            "money/Cargo.toml": crate.format("money", "[features]\nvat = []\nother = []"),
        }
        | dict.fromkeys(("cart/src/lib.rs", "money/src/lib.rs"), "")
    )
    project.cl("init")
    assert "--package money --features vat " in project.read("changeloop.yaml")


def test_a_go_workspace(tool, commit):
    tool("go")
    test = 'package cart\nimport "testing"\nfunc Test{}(t *testing.T) {{ if Total != {} {{ t.Fail() }} }}\n'
    project = commit(
        {
            "go.work": "go 1.21\nuse ./cart\nuse ./money\nuse ./tools\n",
            "tools/go.mod": "module shop.test/tools\ngo 1.21\n",
            "tools/tools.go": "//go:build tools\n\npackage tools\n",
            "cart/go.mod": "module shop.test/cart\ngo 1.21\n",
            "cart/cart.go": "package cart\nvar Total = 1\n",
            "cart/cart_test.go": test.format("Old", "Total+0"),
            "money/go.mod": "module shop.test/money\ngo 1.21\n",
            "money/money.go": "package money\nconst Unit = 2\n",
        }
    )
    project.cl("init", "--commit")
    fix = {"cart/cart.go": 'package cart\nimport "shop.test/money"\nvar Total = money.Unit\n'}
    sandbox = project.change("fix", fix | {"cart/b_test.go": test.format("Fix", 2)}, [CLAIM | {"tests": ["TestFix"]}])
    project.cl("prove", "fix")
    write(sandbox, {"money/money.go": "package money\nconst Unit = 3\n"})
    assert project.cl("prove", "fix", expect=1).check("unit-cart")["status"] == "fail"


def test_files_start_at_the_folder_that_run_tests_enters(empty):
    runner = f"cd src && {empty.pytest}"
    check = {"run": f"{runner} ../tests", "run_tests": f"{runner} {{files}}", "report": "junit"}
    project = empty.start({"unit": check})
    project.change()
    project.cl("prove", "round")
