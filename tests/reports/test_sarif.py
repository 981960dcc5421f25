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
