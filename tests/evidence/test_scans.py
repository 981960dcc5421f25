from support import write

RUFF = 'ruff check --isolated --no-cache --select F --output-format sarif --output-file "$CL_REPORT" src'
WARNING = """echo '{"runs": [{"results": [{"level": "warning", "message": {"text": "Hm"}}]}]}' > "$CL_REPORT"; exit """


def test_only_new_findings_count_even_when_old_ones_move(with_check):
    project = with_check({"run": RUFF, "report": "sarif", "new_only": True}, {"src/old.py": "import os\n"})
    sandbox = project.note(files={"src/old.py": "import sys\n\nimport os\n"})
    check = project.cl("prove", "note", expect=1).check("it")
    assert [(remark["file"], remark["line"], remark["rule"]) for remark in check["remarks"]] == [
        ("src/old.py", 1, "F401")
    ]
    write(sandbox, {"src/old.py": "# Moved down.\nimport os\n"})
    assert project.land("note").check("it")["status"] == "pass"


def test_the_floor_decides_and_a_scanners_own_failure_is_no_pass(empty):
    cases = {"below": ("error", 1), "at": ("warning", 0), "broken": ("error", 2)}
    checks = {name: {"run": f"{WARNING}{code}", "report": "sarif", "fail_on": at} for name, (at, code) in cases.items()}
    empty.start(checks={"docs": empty.docs_check, **checks}).note()
    answer = empty.cl("prove", "note", expect=1)
    assert [answer.check(name)["status"] for name in cases] == ["pass", "fail", "fail"]
