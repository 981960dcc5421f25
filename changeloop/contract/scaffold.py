"""The first files of a contract. They teach by example, and stay a draft until they are filled in."""

import json
from collections.abc import Mapping, Sequence

from changeloop.contract import kinds
from changeloop.contract.reading import PLACEHOLDER
from changeloop.contract.schema import Config
from changeloop.openspec import outline

_CLAIMS = """\
# What this change promises, and the evidence for each promise. `cl prove` judges it.
claims:
#  - id: trims
#    {promise}
#    check: {check}{tests}
#  - id: wording
#    says: The error message reads well
#    check: human                 # a person judges it at `cl accept`

# A change to prose alone may say `claims: []`. For a refactor or a bump, `cl change new --kept` writes the claim.
# To drop or change an existing test on purpose:
# retires:
#  - {{test: test_pads_names, why: Padding is no longer kept}}
"""

_TESTS = """
#    tests: [test_trims]          # red on the base, green now; `cl tests` lists the ids
#    kind: new                    # or `kept`, for a refactor: green before and after"""

_PURPOSE = f"""\
## Purpose
{PLACEHOLDER}: what this capability is for, in a sentence or two.

"""

_DELTA = f"""\
## ADDED Requirements

### Requirement: {PLACEHOLDER} a short name
The system SHALL {PLACEHOLDER}.

#### Scenario: {PLACEHOLDER} the name that a claim will use
- **WHEN** {PLACEHOLDER}
- **THEN** {PLACEHOLDER}
"""


def missing_files(
    change_id: str, why: str, config: Config, existing: Mapping[str, bytes], capabilities: Mapping[str, bool]
) -> dict[str, bytes]:
    """The files that a contract still lacks. `capabilities` tells of each whether it has a spec already."""
    check = min(config.checks, key=lambda name: not kinds.reports_tests(config.checks[name]))
    names_tests = kinds.reports_tests(config.checks[check])
    scenarios = [(scenario.requirement, scenario.name) for scenario in outline.delta_scenarios(change_id, existing)]
    promise = "scenario: A scenario's name from the delta spec" if capabilities else "says: Spaces around a name go"
    claims = _CLAIMS.format(promise=promise, check=check, tests=_TESTS if names_tests else "")
    if scenarios:
        claims = _claims_for(scenarios, check, names_tests)
    files = {"proposal.md": f"## Why\n\n{why}\n", "claims.yaml": claims}
    for name, has_spec in capabilities.items():
        files[f"specs/{name}/spec.md"] = _DELTA if has_spec else _PURPOSE + _DELTA
    return {name: text.encode(errors="replace") for name, text in files.items() if name not in existing}


def kept_claims(config: Config) -> bytes:
    """For a refactor or a dependency bump. Without any per-test report, a check's status is all that there is."""
    usual = {name: check for name, check in config.checks.items() if check.when != "named"} or config.checks
    lines = ["# Every test that passed still passes.", "claims:"]
    for name in [name for name, check in usual.items() if kinds.reports_tests(check)] or list(usual)[:1]:
        says = "" if kinds.reports_tests(usual[name]) else f", says: {_quoted(f'{name} still passes')}"
        lines.append(f"  - {{id: {_quoted(f'same-{name}')}, check: {_quoted(name)}, kind: kept{says}}}")
    return "\n".join([*lines, ""]).encode()


def _claims_for(scenarios: Sequence[tuple[str, str]], check: str, names_tests: bool) -> str:
    lines = ["# One claim for each scenario. Name the tests that prove it: `cl tests` lists their ids.", "claims:"]
    names = [name for _, name in scenarios]
    taken: set[str] = set()
    for number, (requirement, name) in enumerate(scenarios, 1):
        claim_id = "-".join("".join(letter if letter.isalnum() else " " for letter in name.lower()).split()[:5])
        if not claim_id or claim_id in taken:
            claim_id = f"{claim_id or 'claim'}-{number}"
        taken.add(claim_id)
        lines += [f"  - id: {_quoted(claim_id)}", f"    scenario: {_quoted(name)}"]
        if names.count(name) > 1:
            lines.append(f"    requirement: {_quoted(requirement)}")
        lines.append(f"    check: {_quoted(check)}")
        if names_tests:
            lines.append("    tests: []")
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    plain = text.replace(" ", "").replace("-", "").isalnum() and text[0].isalnum() and text.lower() != "null"
    return text if plain else json.dumps(text, ensure_ascii=False)
