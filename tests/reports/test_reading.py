"""What holds for every kind: encodings, bad input and other packages' readers."""

import os
import subprocess
import sys

import pytest

from changeloop.contract import plugins
from changeloop.proof.reports import Unreadable
from changeloop.proof.reports.text import LIMIT_MIB

XML = '<?xml version="1.0" encoding="{}"?>\r\n<testsuite>\r\n<testcase classname="c" name="café"/></testsuite>'


@pytest.mark.parametrize(
    ("declared", "actual"),
    [
        ("UTF-8", "utf-8-sig"),
        ("UTF-16", "utf-16"),
        ("UTF-16", "utf-16-be"),
        ("UTF-8", "utf-16"),
        ("ISO-8859-1", "latin-1"),
    ],
)
def test_encodings(bench, declared, actual):
    bench.report.write_bytes(XML.format(declared).encode(actual))
    assert bench.outcomes("junit") == {"c::café": "pass"}


def test_tap_with_a_bom_crlf_and_directives(bench):
    lines = ["\ufeff1..4", "ok 1 - a", "not ok 2 b # TODO soon", "not ok 3 c # SKIP", "ok 4 d # skipped: slow"]
    bench.log.write_bytes("\r\n".join(lines).encode())
    assert bench.outcomes("tap") == {"a": "pass", "b": "skip", "c": "fail", "d": "skip"}


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("junit", "", "empty"),
        ("junit", '<testsuite><testcase name="a"/>', "cut short"),
        ("junit", "<html/>", "starts with <html>"),
        ("junit", XML.format("klingon"), "unknown encoding"),
        ("junit", '<testsuite failures="1"><testcase name="a"/></testsuite>', "counts failures"),
        ("jest", '{"testResults": [', "cut short"),
        ("jest", "[]", "not Jest's JSON"),
        ("jest", '{"testResults": [], "wasInterrupted": true}', "interrupted"),
        ("sarif", '{"runs": [{"results": [7]}]}', "not SARIF"),
        ("tap", "1..2\nok 1", "plans 2 tests but holds 1"),
        ("tap", "1..1\nok 1\nBail out! No database", "No database"),
        ("tap", "3 passed", "no TAP"),
        ("cargo", "running 1 test\n.\ntest result: ok. 1 passed; 0 failed; 0 ignored;", "--quiet"),
        ("go", "ok  example.com/shop 0.1s", "no events"),
        ("go", '{"Time":"2', "cut short"),
        ("absent", "", "no reader"),
    ],
)
def test_bad_input_names_its_cause(bench, kind, content, cause):
    bench.report.write_text(content, "utf-8")
    bench.log.write_text(content, "utf-8")
    with pytest.raises(Unreadable, match=cause):
        bench.read(kind)


def test_a_missing_report_and_an_oversized_one(bench):
    with pytest.raises(Unreadable, match="no report"):
        bench.read("junit")
    bench.report.touch()
    os.truncate(bench.report, (LIMIT_MIB << 20) + 1)
    with pytest.raises(Unreadable, match=f"limit of {LIMIT_MIB} MiB"):
        bench.read("junit")


def test_another_package_adds_kinds(bench, monkeypatch):
    bench.write(
        {
            "lines-1.dist-info/METADATA": "Name: lines\nVersion: 1",
            "lines-1.dist-info/entry_points.txt": "[changeloop.reports]\nlines=lines_reader:read\nbuggy=absent:read",
            "lines_reader.py": """
                from changeloop.proof.reports import Report
                from changeloop.proof.results import Result

                def read(run):
                    return Report([Result("", "", name, "pass") for name in run.log.read_text().split()], [])
            """,
        }
    )
    monkeypatch.syspath_prepend(bench.root)
    bench.log.write_text("trims")
    assert {"junit", "lines"} <= set(plugins.names(plugins.REPORTS))
    assert bench.outcomes("lines") == {"trims": "pass"}
    with pytest.raises(Unreadable, match="`buggy` reader"):
        bench.read("buggy")


def test_importing_the_package_loads_no_reader():
    code = "import sys, changeloop.lazy as lazy; lazy.defer(); import changeloop.proof.reports; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"junitparser", "importlib.metadata", "changeloop.proof.reports.text"}.intersection(loaded)
