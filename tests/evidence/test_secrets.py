import random
import re
import string

from changeloop.store import redaction
from changeloop.store.redaction import redact

from support import write


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


TOKEN = "gh" + "p_" + noise(36)
CLOUD_KEY = "AK" + "IA" + noise(16, string.ascii_uppercase)
WORD = noise(14)
DATABASE = "postgres://shop:" + WORD + "@db/shop"
KEY_LINE = "-----BEGIN RSA " + "PRIVATE KEY-----"


def kept_by(project):
    return b"".join(path.read_bytes() for path in (project.root / "receipts").rglob("*") if path.is_file()).decode()


def test_added_secrets_are_named_by_place_and_never_quoted(with_check):
    old = f"OLD = '{CLOUD_KEY}'\n"
    project = with_check(
        {"uses": "secrets"}, {"src/old.py": old, "src/moved.py": old, ".gitattributes": "*.py -diff\n"}
    )
    added = {
        "src/old.py": f"{old}\nURL = '{DATABASE}'\n",
        "src/moved.py": None,
        "src/here.py": old,
        "src/login.py": "pass" + f"word = '{WORD}'\npassword = read('x')\nurl = 'postgres://shop:${{PW}}@db'\n",
        "src/bundle.js": "x;" * 2495 + TOKEN,
        "src/wide.txt": TOKEN.encode("utf-16"),
        "deploy/id": f"{KEY_LINE}\n{noise(64)}\n",
    }
    project.note(files=added)
    answer = project.cl("prove", "note", expect=1)
    assert {(remark["file"], remark["line"]) for remark in answer.check("it")["remarks"]} == {
        *(("src/old.py", 3), ("src/login.py", 1), ("src/bundle.js", 1), ("src/wide.txt", None), ("deploy/id", 1))
    }
    assert not any(secret in answer.out + kept_by(project) for secret in (TOKEN, WORD))


def test_an_allowed_line_is_shown_and_a_waiver_survives_another_landing(with_check):
    project = with_check({"uses": "secrets"})
    sandbox = project.note(files={"src/sample.py": f"T = '{TOKEN}'  # pragma: allowlist secret\n"})
    assert project.cl("prove", "note").finding("secret-allowed")["place"] == "src/sample.py:1"
    write(sandbox, {"src/sample.py": f"T = '{TOKEN}'\n"})
    project.cl("prove", "note", expect=1)
    project.cl("waive", "note", "it", "--reason", "A sample", "--yes")
    project.commit({"src/other.py": ""})
    assert project.land("note").check("it")["status"] == "waived"


def test_nothing_that_is_kept_holds_a_secret(with_check):
    run = f'echo {TOKEN} "$OWN_VALUE" ann@example.com | tee "$CL_ARTIFACTS/said.txt"; exit 1'
    project = with_check({"run": run, "env": ["OWN_VALUE"]}, redact=[r"\w+@example\.com"])
    project.note()
    answer = project.cl("prove", "note", expect=1, env={"OWN_VALUE": WORD})
    assert answer.check("it")["log_tail"] == "[redacted] [$OWN_VALUE] [redacted]"
    assert not any(secret in kept_by(project) for secret in (TOKEN, WORD, "ann@"))


def test_redaction_takes_secrets_and_leaves_the_rest():
    body = noise(64)
    texts = {
        DATABASE: WORD,
        f"{KEY_LINE}\n{body}\n{body}": body,
        f'{{"api_key": "{WORD}"}}': WORD,
        f"Authorization: Bearer {WORD}": WORD,
        f"id {CLOUD_KEY}": CLOUD_KEY,
    }
    assert [text for text, secret in texts.items() if secret in redact(text)] == []
    ordinary = "tests/test_token.py::test_task-runner-starts-in-the-background PASSED at https://example.com:80/a@b"
    assert redact(ordinary, ["x*?"]).replace("[redacted]", "x") == ordinary


def test_no_expression_is_skipped_for_the_least_that_it_matches():
    prefixed = {"sk-": 20, "npm_": 30, "AKC": 40, "AC": 32, "12345678:": 35, "Bearer ": 8, "authorization: basic ": 8}
    labelled = (f"{label}{sign}" for label in ("Passwd", "secret", "TOKEN", "api-key") for sign in ("=", ': "'))
    least = [
        *(prefix + "a" * length for prefix, length in prefixed.items()),
        *(f'{label}{noise(6)}"' for label in labelled),
        *(".".join(parts) for parts in (("eyJ" + noise(8), noise(8), ""), ("SG", noise(22), noise(43)))),
        ".".join(("M" + noise(23), noise(6), noise(27))),
        "a" * 32 + "-us1",
        "hooks.slack.com/services/" + noise(1),
        "://" + ":a@",
        "A_KEY: " + noise(8),
        CLOUD_KEY,
        KEY_LINE,
    ]
    assert [shape for shape in redaction.BUILT_IN if not any(re.search(shape, text) for text in least)] == []
    assert [text for text in least if redaction.MASK not in redact(text)] == []


def test_a_declared_value_stays_out_of_setup_logs_reasons_and_artifacts(empty, monkeypatch):
    monkeypatch.setenv("OWN_VALUE", WORD)
    run = 'printf "caf\\351 $OWN_VALUE" > "$CL_ARTIFACTS/$OWN_VALUE.txt"; exit 1'
    project = empty.start({"docs": {"run": run, "env": ["OWN_VALUE"]}}, setup={"run": "echo $OWN_VALUE"})
    project.note()
    project.cl("prove", "note", expect=1)
    project.cl("waive", "note", "docs", "--reason", WORD, "--yes")
    kept = [path for top in (project.state, project.root / "receipts") for path in top.rglob("*") if path.is_file()]
    assert [path for path in kept if WORD in path.name or WORD.encode() in path.read_bytes()] == []


def test_a_declared_value_does_not_rename_a_test(empty, monkeypatch):
    monkeypatch.setenv("MODE", "rounds")
    project = empty.start({"unit": empty.unit_check | {"env": ["MODE"]}})
    project.change()
    project.cl("prove", "round")
