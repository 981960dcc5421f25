"""A known failure must not hide that coverage is too low."""

import pytest

CASES = '<testcase name="good"/><testcase name="red"><failure/></testcase>'
RED = f"echo '<testsuite>{CASES}</testsuite>' > $CL_REPORT"


@pytest.mark.parametrize("settings", ["pytest.ini", "app/setup.cfg"])
def test_known_failures_excuse_no_coverage_floor_that_the_settings_silence(one_check, verdict, settings):
    files = {settings: "[pytest]\naddopts = --cov --cov-fail-under=90 --no-cov-on-fail\n"}
    one_check(files, run=f"{RED}; exit 1", report="junit", known_failures=["red"])
    found = verdict()
    assert (found["status"], "coverage" in found["note"]) == ("fail", True)
