"""What a driven host may run, and how its rate limit is told. tests/hosts starts the real ones."""

import json

import pytest

from changeloop.agents import presets
from changeloop.contract.schema import Check, Config


@pytest.mark.parametrize(
    ("run", "granted"),
    [
        ('CI=1 uv run pytest -q --junitxml="$CL_REPORT"', ["uv run pytest"]),
        ("cd web && npm run test:unit -- --ci", ["npm run test:unit"]),
        (["go", "test", "./..."], ["go test"]),
        ("python -m pytest; node --test", ["python -m pytest", "node --test"]),
        ("uv run --with pytest python check.py; uv run --frozen pytest", ["uv run --frozen pytest"]),
        ("uv run --extra test python -m pytest", ["uv run --extra test python -m pytest"]),
        ("pip install pytest && npm install jest && rm -rf test && .venv/bin/pytest", [".venv/bin/pytest"]),
        ("sh -c 'rm -rf build; make'", []),
        ("test -f README.md && uv run $TOOL pytest", []),
    ],
)
def test_only_a_test_runner_is_granted(run, granted):
    assert presets.runner_commands(Config(version=1, checks={"unit": Check(run=run)})) == granted


@pytest.mark.parametrize(
    ("host", "ending", "is_limited"),
    [
        ("claude", {"type": "result", "is_error": True, "api_error_status": 429}, True),
        ("claude", {"type": "result", "is_error": True, "api_error_status": 400, "result": "A rate limit"}, False),
        ("codex", {"type": "turn.failed", "error": {"message": "exceeded retry limit, last status: 429"}}, True),
        ("codex", {"type": "turn.failed", "error": {"message": "line 429 is too long"}}, False),
        ("codex", {"type": "item.completed", "item": {"text": "I added a rate limit"}}, False),
        ("gemini", {"type": "result", "error": {"type": "TerminalQuotaError", "message": "No."}}, True),
        ("gemini", {"type": "result", "error": None}, False),
    ],
)
def test_a_rate_limit_is_read_from_how_the_run_ended(host, ending, is_limited):
    output = f"A warning\n[]\n{json.dumps(ending)}\n"
    assert presets.is_rate_limited(host, 1, output) is is_limited
    assert not presets.is_rate_limited(host, 0, output)


def test_gemini_says_it_by_its_exit_code():
    assert presets.is_rate_limited("gemini", 173, "")
    assert not presets.is_rate_limited("codex", 173, "")
