"""What a copied file contains stays private under any name and in any format, and its ordinary words stay readable."""

import pytest

from changeloop.store.redaction import MASK, Redactor

from support import write

SECRET = "q7Lm2xVt9pRw4k"
COPY = {"copy": ["keys.local"]}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_copy_under_another_name_blocks_until_its_content_is_gone(empty, one_check, line_end):
    write(empty.root, {"keys.local": f"MAILER={SECRET}{line_end}"})
    sandbox = one_check({".gitattributes": "* text=auto\n"}, COPY, run="true")
    (sandbox / "keys.local").rename(sandbox / "keys.example")
    assert empty.cl("prove", "note", expect=1).blockers == {"would-not-land"}
    write(sandbox, {"keys.example": "MAILER=\n"})
    empty.land("note")
    assert empty.read("keys.example") == "MAILER=\n"


def test_a_commit_that_had_a_copy_under_another_name_blocks(empty, one_check):
    write(empty.root, {"keys.local": f"MAILER={SECRET}\n"})
    sandbox = one_check(setup=COPY, run="true")
    empty.commit({"backup": f"MAILER={SECRET}\n"}, cwd=sandbox)
    empty.commit({"backup": "MAILER=\n"}, cwd=sandbox)
    assert empty.cl("prove", "note", expect=1).blockers == {"copy-committed"}


def test_a_content_that_the_base_has_may_land_although_a_copy_has_it_too(empty, one_check):
    write(empty.root, {"keys.local": "MAILER=\n"})
    sandbox = one_check({"keys.example": "MAILER=\n"}, COPY, run="true")
    (sandbox / "keys.example").rename(sandbox / "keys.sample")
    assert empty.cl("prove", "note").blockers == set()


def test_a_value_is_masked_wherever_it_stands_in_a_copy(empty, one_check, verdict):
    formats = [
        "requirepass {}\n",
        "db:5432:shop:ann:{}\n",
        "A=1 B={}; C=2\n",
        'HEADER="Bearer {}"\n',
        "URL=https://example.com/{}?a=1\n",
        "id,value\n1,{}\n",
        "list: [{}, b]\n",
    ]
    copies = {f"{number}.local": text.format(f"{SECRET}{number}") for number, text in enumerate(formats)}
    copies["wide.local"] = f"MAILER={SECRET}W\r\n".encode("utf-16")
    copies["words.local"] = "DB_PASSWORD=swordfish\nURL=db://ann:p%40ssword@db\nNOTE='one 4x4x\nand 5x5x'\n"
    write(empty.root, copies)
    write(empty.base, {"vault/mailer": f"MAILER={SECRET}V\n"})
    (empty.root / "vault.local").symlink_to(empty.base / "vault")
    run = "cat ?.local wide.local vault.local/* | tr -d '\\0' | grep -ao 'q7L[a-zA-Z0-9]*'; echo $WORDS; false"
    words = "WORDS=$(printf 'sword%s p@ss%s and %s' fish word 5x5x); "
    one_check(setup={"copy": ["*.local"]}, run=words + run)
    assert verdict()["log_tail"].split() == [MASK] * 12


def test_an_artifact_that_is_not_plain_text_loses_the_values_too(empty, one_check, verdict):
    write(empty.root, {"keys.local": f"MAILER={SECRET}\n", "wide.local": f"MAILER={SECRET}\n".encode("utf-16-le")})
    run = '(cat keys.local; printf "\\0\\377") > "$CL_ARTIFACTS/core"; cp wide.local "$CL_ARTIFACTS/wide"'
    one_check(setup={"copy": ["*.local"]}, run=run)
    verdict()
    kept = {name: {path.read_bytes() for path in empty.root.glob(f"receipts/**/{name}")} for name in ("core", "wide")}
    assert kept == {"core": {b"MAILER=[redacted]\n\0\377"}, "wide": {"MAILER=[redacted]\n".encode("utf-16-le")}}


def test_the_log_of_setup_loses_the_values_of_a_copy_that_was_edited_in_the_sandbox(empty, one_check, verdict):
    write(empty.root, {"keys.local": "MAILER=\n"})
    sandbox = one_check(setup=COPY | {"run": "cat keys.local"}, run="true")
    write(sandbox, {"keys.local": f"MAILER={SECRET}\n", "package.json": "{}"})
    verdict()
    assert (empty.state / "work/note/setup.log").read_text() == "MAILER=[redacted]\n"


def test_ordinary_words_and_values_that_the_target_tracks_are_no_secrets(empty, one_check, verdict):
    public = "DB=postgres\nCHARSET=utf8mb4\nBUCKET=shop42eu\nDB_PW=changeme\n"
    write(empty.root, {"keys.local": f"{public}MAILER={SECRET}\n"})
    sandbox = one_check({"docs/setup.md": "Use shop42eu with changeme.\n"}, COPY, run="cat keys.local; false")
    write(sandbox, {"docs/pasted.md": SECRET})
    assert verdict()["log_tail"] == f"{public}MAILER=[redacted]"


def test_values_that_overlap_or_start_alike_are_all_masked():
    redactor = Redactor(secrets=dict.fromkeys(["abcdef", "abcdefgh", "ghijklmn", "]^-\\&&"], "*"))
    assert redactor("abcdef abcdefgh abcdefghijklmn abcde ]^-\\&&") == "* * ** abcde *"


def test_very_long_lines_in_a_copy_do_not_stop_a_run(empty, one_check, verdict):
    lines = ['a\\"' * 100_000, "a:b/c.d-" * 50_000, "pass" * 100_000, " " * 300_000]
    write(empty.root, {f"{number}.local": line for number, line in enumerate(lines)} | {"keys.local": SECRET})
    one_check(setup={"copy": ["*.local"]}, run="cat keys.local; false")
    assert verdict()["log_tail"] == MASK
