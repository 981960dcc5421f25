import json

import pytest

from changeloop.proof.reports import Unreadable

RUFF = 'ruff check --isolated --no-cache --select F --output-format sarif --output-file "$CL_REPORT"'


def test_ruff_remarks_keep_their_fingerprints_when_lines_shift(bench):
    code = "import os\ndef twice(): pass\ndef twice(): pass\n"
    bench.write({"src/näme s.py": code})
    bench.run(RUFF)
    before = bench.read("sarif").remarks
    assert before[0][:6] == (
        "src/näme s.py",
        1,
        "F401",
        "error",
        "`os` imported but unused",
        "Remove unused import: `os`",
    )

    bench.write({"src/näme s.py": f"import re\n{code}"})
    bench.run(RUFF)
    new, *old = bench.read("sarif").remarks
    assert [remark.fingerprint for remark in old] == [remark.fingerprint for remark in before]
    assert len({remark.fingerprint for remark in (new, *old)}) == 3


def test_what_a_result_leaves_to_its_rule_and_what_is_suppressed(bench):
    rule = {"id": "R1", "defaultConfiguration": {"level": "note"}, "messageStrings": {"m": {"text": "Bad {0}"}}}
    place = {"physicalLocation": {"artifactLocation": {"index": 0}}}
    result = {"ruleIndex": 0, "message": {"id": "m", "arguments": ["name"]}, "locations": [place]}
    scan = {
        "tool": {"driver": {"rules": [rule]}},
        "artifacts": [{"location": {"uri": "a%20b.c"}}],
        "results": [result, result | {"suppressions": [{"kind": "inSource"}]}, result | {"kind": "pass"}],
    }
    bench.write({"lib/a b.c": ""})
    bench.report.write_text(json.dumps({"runs": [scan]}))
    assert [remark[:5] for remark in bench.read("sarif").remarks] == [("lib/a b.c", None, "R1", "note", "Bad name")]


@pytest.mark.parametrize("scans", [[], [{}], [{"results": [], "invocations": [{"executionSuccessful": False}]}]])
def test_a_scan_that_did_not_finish_is_not_clean(bench, scans):
    bench.report.write_text(json.dumps({"runs": scans}))
    with pytest.raises(Unreadable, match="did not finish"):
        bench.read("sarif")


def rule(name, level, **more):
    return {"id": name, "defaultConfiguration": {"level": level}, **more}


TOOL = {
    "driver": {"rules": [rule("R1", "error"), rule("R2", "note", guid="g2"), rule("R2", "error"), rule("R3", "note")]},
    "extensions": [{"name": "pack", "guid": "p", "rules": [rule("R1", "note"), rule("X1", "error")]}],
}
OVERRIDE = {"descriptor": {"index": 3}, "configuration": {"level": "error"}}


@pytest.mark.parametrize(
    ("result", "level"),
    [
        ({"ruleId": "R1"}, "error"),
        ({"ruleId": "R1", "level": "note"}, "note"),
        ({"ruleId": "R1", "kind": "review"}, "note"),
        ({"ruleId": "R1/loop"}, "error"),
        ({"ruleId": "R1/loop", "ruleIndex": 0}, "error"),
        ({"ruleId": "R2", "ruleIndex": 2}, "error"),
        ({"ruleId": "R1", "ruleIndex": 1}, "error"),
        ({"ruleId": "X1"}, "error"),
        ({"ruleId": "R9"}, "warning"),
        ({"ruleId": "R3"}, "error"),
        ({"rule": {"index": 0}}, "error"),
        ({"rule": {"guid": "g2"}}, "note"),
        ({"rule": {"index": 1, "toolComponent": {"index": 0}}}, "error"),
        ({"rule": {"id": "R1", "toolComponent": {"guid": "p"}}}, "note"),
        ({"ruleIndex": 0, "rule": {"toolComponent": {"name": "pack"}}}, "note"),
    ],
    ids=str,
)
def test_the_level_comes_from_the_rule(bench, result, level):
    results = [{"message": {"text": "Bad"}, **result}]
    scan = {"tool": TOOL, "invocations": [{"ruleConfigurationOverrides": [OVERRIDE]}], "results": results}
    bench.report.write_text(json.dumps({"runs": [scan]}))
    assert [remark.level for remark in bench.read("sarif").remarks] == [level]


def test_an_override_holds_for_its_own_invocation(bench):
    results = [{"message": {"text": "Bad"}, "ruleId": "R3", "provenance": {"invocationIndex": at}} for at in (0, 1)]
    scan = {"tool": TOOL, "invocations": [{}, {"ruleConfigurationOverrides": [OVERRIDE]}], "results": results}
    bench.report.write_text(json.dumps({"runs": [scan]}))
    assert [remark.level for remark in bench.read("sarif").remarks] == ["note", "error"]
