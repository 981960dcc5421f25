"""SARIF 2.1, as linters and scanners write it."""

import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote

from changeloop.proof.reports import Level, Remark, Report, Run, Unreadable, text, tidy
from changeloop.proof.reports.sarif_rules import Rule, Rules
from changeloop.proof.reports.sources import Sources
from changeloop.store.records import Json

_LEVELS: dict[str, Level] = {"warning": "warning", "note": "note", "none": "note"}
_LINE_REFERENCE = re.compile(r"(\blines? |\w\.\w+:)\d+([:-]\d+)?", re.IGNORECASE)


def read(run: Run) -> Report:
    sources = Sources(run)
    remarks: list[Remark] = []
    for label, content in text.reports(run):
        with text.expecting(label, "SARIF"):
            scans = json.loads(content)["runs"]
            if not scans or not all(map(_finished, scans)):
                raise Unreadable(f"{label} is of a scan that did not finish")
            remarks += [remark for scan in scans for remark in _remarks(scan, run, sources)]
    return Report([], remarks)


def _finished(scan: Json) -> bool:
    """A clean scan has an empty list of results; one that could not start has none."""
    succeeded = all(invocation.get("executionSuccessful", True) for invocation in scan.get("invocations", ()))
    return succeeded and isinstance(scan.get("results"), list)


def _remarks(scan: Json, run: Run, sources: Sources) -> Iterator[Remark]:
    rules = Rules(scan)
    lines_of = cache(lambda file: sources.text(file).split("\n"))
    for result in filter(_counts, scan["results"]):
        rule = rules.of(result)
        name = result.get("ruleId") or (result.get("rule") or {}).get("id") or rule.id
        file, line = _place(result, scan, sources)
        message = tidy.brief(run, _message(result["message"], rule))
        code = "".join(lines_of(file)[line - 1 : line]) if line else ""
        fingerprint = _fingerprint(file, name, message, code)
        level = _LEVELS.get(rules.level_of(result, rule), "error")
        yield Remark(file, line, name, level, message, tidy.brief(run, _fix(result, rule)), fingerprint)


def _counts(result: Json) -> bool:
    statuses = [suppression.get("status", "accepted") for suppression in result.get("suppressions") or ()]
    suppressed = set(statuses) == {"accepted"}
    has_passed = result.get("kind") in ("pass", "notApplicable")
    return not (suppressed or has_passed or result.get("baselineState") == "absent")


def _place(result: Json, scan: Json, sources: Sources) -> tuple[str, int | None]:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    artifact = place.get("artifactLocation", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = scan["artifacts"][artifact["index"]]["location"]
    uri = artifact.get("uri", "")
    if uri and not uri.startswith(("file:", "/")):
        uri = scan.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {}).get("uri", "") + uri
    line = place.get("region", {}).get("startLine")
    return sources.locate(uri if uri.startswith("file:") else unquote(uri)), int(line) if line else None


def _message(message: Json, rule: Rule) -> str:
    template: str = message.get("text") or rule.messages.get(message.get("id", ""), {}).get("text", "")
    for position, argument in enumerate(message.get("arguments", ())):
        template = template.replace(f"{{{position}}}", argument)
    return template


def _fix(result: Json, rule: Rule) -> str:
    described = (fix.get("description", {}).get("text") for fix in result.get("fixes") or ())
    return str(next(filter(None, described), rule.help))


def _fingerprint(file: str, rule: str, message: str, code: str) -> str:
    """Scanners' own fingerprints are optional, and some of them contain the line number."""
    parts = [file, rule, _LINE_REFERENCE.sub(r"\1", message), code.split()]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
