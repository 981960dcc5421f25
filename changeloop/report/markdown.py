"""A change's evidence as the body of a pull request."""

import re
from collections.abc import Iterator, Sequence

from changeloop.errors import listing
from changeloop.report import words
from changeloop.report.attention import needing_attention
from changeloop.report.evidence import Check, Claim, Evidence, evidence_of
from changeloop.store.records import Json

_SECTION_LENGTH = 18_000  # three of them and the opening stay under GitHub's 65,536 characters
_WORD_JOINER = "&#8288;"  # a backslash does not keep `@name` from notifying, or `fixes #1` from closing an issue


def pull_request_body(answer: Json) -> str:
    """From a change's JSON answer, or from its proof.json alone."""
    evidence = evidence_of(answer)
    items = [f"- **{_plain(item.label)}**: {_plain(item.message, 600)}" for item in needing_attention(evidence)]
    claims = _table(("Claim", "Evidence", "Without the change", "With it"), [_claim(each) for each in evidence.claims])
    checks = _table(("Check", "Result", "Detail"), [_check(each) for each in evidence.checks])
    sections = (("Needs attention", items), ("Claims", claims), ("Checks", checks))
    blocks = [
        _plain(evidence.why, 1500),
        _verdict(evidence),
        *(f"### {title}\n\n" + "\n".join(_cut(lines)) for title, lines in sections if lines),
        f"`cl report {re.sub(r'[^a-z0-9-]', '', evidence.change)}` shows the diff with each receipt and its log.",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _verdict(evidence: Evidence) -> str:
    # A proof.json travels in a pull request before anything has landed, so "archived" would mislead.
    state = "proven" if evidence.state == "archived" else evidence.state
    reasons = f" ({listing(map(str, evidence.risk_reasons))})" if evidence.risk_reasons else ""
    sentences = (
        evidence.score,
        evidence.risk and f"Risk: {evidence.risk}{reasons}.",
        f"Approved {evidence.approval}." if evidence.approval else "",
        f"Accepted {evidence.acceptance}." if evidence.acceptance else "",
    )
    return f"**{_plain(state.capitalize())}.** {_plain(' '.join(filter(None, sentences)), 800)}".rstrip()


def _claim(claim: Claim) -> list[str]:
    return [claim.says, listing(claim.tests) or claim.without_tests, claim.base_result, claim.status]


def _check(check: Check) -> list[str]:
    seconds = "" if check.seconds is None else words.duration(check.seconds)
    return [check.name, check.status, ", ".join(filter(None, (check.tally, seconds)))]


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
    line = words.visible(words.shortened(text, width))
    line = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|^\d+(?=[.)] )", _escaped, line)
    return re.sub(r"(?<!\w)@(?=\w)|#(?=\d)", rf"\g<0>{_WORD_JOINER}", line)


def _escaped(match: re.Match[str]) -> str:
    return f"{match[0]}\\" if match[0].isdigit() else f"\\{match[0]}"
