from support import FIX, ROUNDED

UNTESTED = "# Prices.\n" + ROUNDED + "\n\ndef unused():\n    return 1\n"


def test_the_hunk_that_no_test_notices_is_named(empty):
    hunks = {"uses": "untested-hunks", "with": {"check": "unit"}}
    empty.start(checks={"unit": empty.unit_check, "hunks": hunks})
    empty.change(files=FIX | {"src/prices.py": UNTESTED, "docs/guide.md": "More.\n"})
    check = empty.cl("prove", "round", expect=1).check("hunks")
    assert [(remark["file"], remark["line"], remark["rule"]) for remark in check["remarks"]] == [
        ("src/prices.py", 8, "untested")
    ]
    assert check["note"] == "hunks: 1 noticed, 1 untested, 0 not judged"


def test_hunks_past_the_budget_are_not_judged(empty):
    checks = {
        name: {"uses": "untested-hunks", "with": {"check": "both", "most_hunks": most}}
        for name, most in (("short", 1), ("ample", 2))
    }
    empty.start(checks={"docs": empty.docs_check, "both": {"run": "test -f src/a && test -f src/b"}, **checks})
    empty.note(files={"src/a": "a\n", "src/b": "b\n"})
    answer = empty.cl("prove", "note", expect=1)
    assert (answer.check("short")["status"], answer.check("ample")["status"]) == ("inconclusive", "pass")
    assert [(remark["file"], remark["rule"]) for remark in answer.check("short")["remarks"]] == [
        ("src/b", "not-judged")
    ]


def test_tests_that_fail_anyway_notice_nothing(empty):
    hunks = {"uses": "untested-hunks", "with": {"check": "red"}}
    empty.start(checks={"docs": empty.docs_check, "red": {"run": "false", "when": "named"}, "hunks": hunks})
    empty.note(files={"src/a": "a\n"})
    assert empty.cl("prove", "note", expect=1).check("hunks")["status"] == "inconclusive"
