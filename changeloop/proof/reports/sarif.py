"""SARIF 2.1, as linters and scanners write it."""

import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import unquote

from changeloop.proof.reports import Level, Remark, Report, Run, Unreadable, text, tidy
from changeloop.proof.reports.sources import Sources

Json = dict[str, Any]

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
    tool = scan.get("tool", {})
    rules = [rule for part in (tool.get("driver", {}), *tool.get("extensions", ())) for rule in part.get("rules") or ()]
    rules_by_id = {rule["id"]: rule for rule in rules}
    lines_of = cache(lambda file: sources.text(file).split("\n"))
    for result in filter(_stands, scan["results"]):
        name = result.get("ruleId") or result.get("rule", {}).get("id")
        name = name or (rules[result["ruleIndex"]]["id"] if result.get("ruleIndex", -1) >= 0 else "")
        rule = rules_by_id.get(name, {})
        file, line = _place(result, scan, sources)
        message = tidy.brief(run, _message(result["message"], rule))
        code = "".join(lines_of(file)[line - 1 : line]) if line else ""
        fingerprint = _fingerprint(file, name, message, code)
        yield Remark(file, line, name, _level(result, rule), message, tidy.brief(run, _fix(result, rule)), fingerprint)


def _stands(result: Json) -> bool:
    statuses = [suppression.get("status", "accepted") for suppression in result.get("suppressions") or ()]
    suppressed = set(statuses) == {"accepted"}
    return not (
        suppressed or result.get("kind") in ("pass", "notApplicable") or result.get("baselineState") == "absent"
    )


def _level(result: Json, rule: Json) -> Level:
    default = rule.get("defaultConfiguration", {}).get("level", "warning")
    return _LEVELS.get(result.get("level") or (default if result.get("kind", "fail") == "fail" else "none"), "error")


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


def _message(message: Json, rule: Json) -> str:
    template: str = message.get("text") or rule.get("messageStrings", {}).get(message.get("id"), {}).get("text", "")
    for position, argument in enumerate(message.get("arguments", ())):
        template = template.replace(f"{{{position}}}", argument)
    return template


def _fix(result: Json, rule: Json) -> str:
    described = (fix.get("description", {}).get("text") for fix in result.get("fixes") or ())
    manual = f"See {rule['helpUri']}" if rule.get("helpUri") else rule.get("help", {}).get("text", "")
    return str(next(filter(None, described), manual))


def _fingerprint(file: str, rule: str, message: str, code: str) -> str:
    """Scanners' own fingerprints are optional, and some of them hold the line number."""
    parts = [file, rule, _LINE_REFERENCE.sub(r"\1", message), code.split()]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
