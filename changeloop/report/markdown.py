"""A change's evidence as the body of a pull request."""

import re
from collections.abc import Iterator, Sequence

from changeloop.change.answers import ChangeStatus, CheckResult, ClaimResult
from changeloop.errors import listing
from changeloop.report import formatting
from changeloop.report.attention import needing_attention
from changeloop.report.evidence import ON_BASE, base_result, score, tally, without_tests

_SECTION_LENGTH = 18_000  # three of them and the opening stay under GitHub's 65,536 characters
_WORD_JOINER = "&#8288;"  # a backslash does not keep `@name` from notifying, or `fixes #1` from closing an issue


def pull_request_body(status: ChangeStatus) -> str:
    items = [f"- **{_plain(item.label)}**: {_plain(item.message, 600)}" for item in needing_attention(status)]
    failures = (
        failure for check in status.checks if status.added_tests is not None for failure in check.failures or ()
    )
    items += (f"- **failed**: {_plain(failure.test)}: {_plain(failure.message)}" for failure in failures)
    claims = _table(("Claim", "Evidence", "Without the change", "With it"), [_claim(each) for each in status.claims])
    checks = _table(("Check", "Result", "Detail"), [_check(each) for each in status.checks])
    added = _table(
        ("Test", "Without this work"), [[name, ON_BASE[colour]] for name, colour in (status.added_tests or {}).items()]
    )
    more = f"`cl report {re.sub(r'[^a-z0-9-]', '', status.change)}` shows the diff with each receipt and its log."
    sections = (("Needs attention", items), ("Claims", claims), ("Added tests", added), ("Checks", checks))
    blocks = [
        _plain(status.why, 1500),
        _verdict(status),
        *(f"### {title}\n\n" + "\n".join(_cut(lines)) for title, lines in sections if lines),
        more if status.added_tests is None else "",  # a checkout has no report
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _verdict(status: ChangeStatus) -> str:
    # A proof.json travels in a pull request before anything has landed, so "archived" would mislead.
    state = "proven" if status.state == "archived" else status.state
    reasons = f" ({listing(map(str, status.risk_reasons))})" if status.risk_reasons else ""
    sentences = (
        score(status),
        status.risk and f"Risk: {status.risk}{reasons}.",
        f"Approved {status.approval}." if status.approval else "",
        f"Accepted {status.acceptance}." if status.acceptance else "",
    )
    return f"**{_plain(state.capitalize())}.** {_plain(' '.join(filter(None, sentences)), 800)}".rstrip()


def _claim(claim: ClaimResult) -> list[str]:
    return [claim.says, listing(claim.tests) or without_tests(claim), base_result(claim), claim.status]


def _check(check: CheckResult) -> list[str]:
    seconds = "" if check.seconds is None else formatting.duration(check.seconds)
    return [check.name, check.status, ", ".join(filter(None, (tally(check.counts), seconds)))]


def _table(titles: Sequence[str], rows: list[list[str]]) -> list[str]:
    cells = [titles, ["---"] * len(titles), *([_plain(cell) for cell in row] for row in rows)]
    return [f"| {' | '.join(row)} |" for row in cells] if rows else []


def _cut(lines: list[str]) -> Iterator[str]:
    room = _SECTION_LENGTH
    for shown, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            yield f"\nLeft out for length: {len(lines) - shown:,} more."
            return
        yield line


def _plain(text: str, width: int = 300) -> str:
    """One line that Markdown shows as it is."""
    line = formatting.visible(formatting.shortened(text, width))
    line = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|^\d+(?=[.)] )", _escaped, line)
    return re.sub(r"(?<!\w)@(?=\w)|#(?=\d)", rf"\g<0>{_WORD_JOINER}", line)


def _escaped(match: re.Match[str]) -> str:
    return f"{match[0]}\\" if match[0].isdigit() else f"\\{match[0]}"
