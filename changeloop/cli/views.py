"""A change's answer as lines of text: one aligned line for each check and claim, with detail only on failure."""

from collections.abc import Iterator

from changeloop.cli import text
from changeloop.cli.invocation import problem_lines
from changeloop.store.records import Json

_MOST_FAILURES = 8
_MOST_FINDINGS = 15
_ON_BASE = {"red": "red on the base", "green": "green on the base"}


def status(answer: Json) -> Iterator[str]:
    return changes(answer) if "changes" in answer else change(answer)


def change(answer: Json) -> Iterator[str]:
    yield headline(answer)
    if answer["sandbox"] and answer["state"] == "draft":
        yield f"  sandbox  {answer['sandbox']}"
    yield from problem_lines(answer.get("problems", []))
    yield from results(answer)
    if answer.get("dry_run"):
        yield f"It would change {text.count(len(answer['paths']), 'file')} of {answer['target']}. Nothing has moved."
    elif answer["state"] == "archived" and answer.get("commit"):
        yield f"Landed on {answer['target']} as {answer['commit'][:10]}."


def results(answer: Json) -> Iterator[str]:
    yield from evidence(answer)
    for check in answer["checks"]:
        yield from _failure(check)
    yield from findings(answer["findings"])
    if acceptance := answer.get("acceptance"):
        yield "  accepted " + (
            "by policy" if acceptance["level"] == "none" else f"by {acceptance['by']} ({acceptance['level']})"
        )


def changes(answer: Json) -> Iterator[str]:
    if not answer["changes"]:
        yield 'No change is open. Start one with `cl change new ID --why "..."`.'
        return
    rows = [[text.paint(title, "dim") for title in ("change", "state", "risk", "target", "next")]]
    for each in answer["changes"]:
        step = f"{each['next']['owner']}: {each['next']['command']}" if each.get("next") else ""
        rows.append([each["change"], text.word(each["state"]), each.get("risk") or "", each["target"], step])
    yield from text.table(rows)
    for each in answer["changes"]:
        overlaps = (finding for finding in each.get("findings", ()) if finding["code"].endswith("-overlap"))
        yield from (
            f"{text.word('note')}  {each['change']}: {text.one_line(finding['message'])}" for finding in overlaps
        )


def headline(answer: Json) -> str:
    reasons = "; ".join(": ".join(filter(None, reason.values())) for reason in answer.get("risk_reasons", [])[:2])
    risk = f"{answer['risk']} risk{f' ({text.one_line(reasons)})' if reasons else ''}" if answer["risk"] else ""
    parts = (text.paint(answer["change"], "bold"), text.word(answer["state"]), risk, f"target {answer['target']}")
    return "  ".join(filter(None, parts))


def evidence(answer: Json) -> Iterator[str]:
    rows = [["check", check["name"], text.word(check["status"]), _about_check(check)] for check in answer["checks"]]
    rows += (["claim", claim["id"], text.word(claim["status"]), about_claim(claim)] for claim in answer["claims"])
    return text.table(rows, "  ")


def findings(found: list[Json]) -> Iterator[str]:
    for finding in found[:_MOST_FINDINGS]:
        label = "waived" if finding["waiver"] else "blocking" if finding["blocking"] else "note"
        yield f"  {text.word(label)}  {text.one_line(finding['id'])}: {text.one_line(finding['message'], 600)}"
        if finding["waiver"]:
            yield f"    {waiver(finding['waiver'])}"
        elif finding["blocking"] or finding["code"] in ("no-progress", "oversized"):
            yield f"    {text.one_line(finding['fix'], 600)}"
    if len(found) > _MOST_FINDINGS:
        yield f"  and {text.count(len(found) - _MOST_FINDINGS, 'more finding')}, which --json lists"


def waiver(given: Json) -> str:
    return f"by {given['by']} ({given['level']}): {text.one_line(given['reason'])}"


def about_claim(claim: Json) -> str:
    if claim["waiver"]:
        return waiver(claim["waiver"])
    if claim["note"] or claim["status"] != "pass":
        return text.one_line(claim["note"] or "", 600)
    if claim["weaker"]:
        return f"weaker: {claim['weaker']}"
    tests = text.count(len(claim["tests"]), "test") if claim["tests"] else "judged by a person"
    return ", ".join(filter(None, (tests, _ON_BASE.get(claim["on_base"]))))


def _about_check(check: Json) -> str:
    if check["waiver"]:
        return waiver(check["waiver"])
    counts = check["counts"] or {}
    tally = (
        f"{counts[outcome]:,} {words}"
        for outcome, words in (("fail", "failed"), ("pass", "passed"), ("skip", "skipped"))
        if counts.get(outcome)
    )
    if not check["receipt"]:
        return text.one_line(check.get("note") or check["why"], 600)
    if check["status"] == "stale":
        return text.one_line(check["why"])
    ran = f"ran in {check['seconds']:.1f} s: {check['why']}"
    how = ran if not check["reused"] else "reused" if check["status"] == "pass" else "as last seen"
    return text.one_line(", ".join([*tally, how]))


def _failure(check: Json) -> Iterator[str]:
    if "log" not in check:
        return
    note = f": {text.one_line(check['note'], 800)}" if check["note"] else ""
    yield ""
    yield f"  {text.paint(check['name'], 'bold')} {text.word(check['status'])}{note}"
    if check["also_on_base"]:
        yield "    It fails on the base too, so this change may not be the cause."
    for failure in check["failures"][:_MOST_FAILURES]:
        name = text.one_line(failure["test"].removeprefix(f"{failure['file']}::"))
        yield f"    {_place(failure)}{name}{'  (also on the base)' if failure['also_on_base'] else ''}"
        yield from [f"      {text.one_line(text.without_colours(failure['message']))}"] if failure["message"] else []
    for remark in check["remarks"][:_MOST_FAILURES]:
        yield f"    {_place(remark)}{text.one_line('{rule}: {message} {fix}'.format(**remark), 500)}"
    if (more := (check["counts"] or {}).get("fail", 0) - _MOST_FAILURES) > 0:
        yield f"    and {more:,} more"
    if check["log_tail"]:
        yield from (
            text.paint(line, "dim") for line in text.indented(text.without_colours(check["log_tail"]), "    | ")
        )
    yield f"    whole log: cl receipts show {check['receipt']}"
    yield from text.indented(f"fix: {check['fix'].strip()}") if check["fix"] else ()


def _place(thing: Json) -> str:
    return (
        text.one_line(":".join(str(part) for part in (thing["file"], thing["line"]) if part)) + "  "
        if thing["file"]
        else ""
    )
