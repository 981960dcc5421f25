"""`uses: review`: reviewer commands read a packet, and the verdict is derived from their findings."""

import re
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.proof.builtin import review_packet
from changeloop.proof.receipts import DISAGREEMENT
from changeloop.proof.reports import Level, Remark
from changeloop.proof.trial import CannotRun, Outcome, Trial, judged, remark


class _Finding(BaseModel):
    severity: Literal["blocker", "major", "minor"]
    message: str = Field(min_length=1)
    file: str | None = None
    line: int | None = None
    fix: str | None = None


class _Answer(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a `verdict` beside no findings must not read as a pass

    summary: str = ""
    findings: list[_Finding]


class _Opinion(NamedTuple):
    reviewer: str
    stance: Literal["passes", "refuses", "is malformed", "cannot run"]
    remarks: tuple[Remark, ...] = ()


def run(trial: Trial) -> Outcome:
    files = trial.files()
    if tampering := [found for file in files for found in review_packet.tampering(file)]:
        return judged(tampering, "no reviewer was asked")
    packet, limit = review_packet.packet_of(trial), trial.options["most_bytes"]
    if len(packet) > limit:
        return Outcome("inconclusive", f"its packet has {len(packet):,} bytes, past {limit:,}. Split the change")
    trial.keep("packet.md", packet)
    # In the base, so that a change can rewrite neither its reviewer nor the files that an agent takes orders from.
    trial.checkout(trial.git.run("rev-parse", f"{trial.job.parent}^{{tree}}"))
    result = _verdict(_opinions(trial, packet), trial.options["opinions"])
    if unseen := [file.path for file in files if file.is_binary]:
        message = f"No reviewer saw what is in {listing(unseen)}, which git takes for binary."
        notice = remark(unseen[0], None, "not-reviewed", message, "Look at it before you accept.", "warning")
        return result._replace(remarks=[*result.remarks, notice])
    return result


def _opinions(trial: Trial, packet: bytes) -> list[_Opinion]:
    """Reviewers beyond the number asked for stand in for those that cannot run, and for nothing else."""
    wanted = trial.options["opinions"]
    opinions: list[_Opinion] = []
    for number, command in enumerate(trial.options["reviewers"], 1):
        stances = [opinion.stance for opinion in opinions if opinion.stance != "cannot run"]
        if number > wanted and (len(stances) >= wanted or set(stances) - {"passes"}):
            break
        opinions.append(_ask(trial, number, command, packet))
    return opinions


def _ask(trial: Trial, number: int, command: str | list[str], packet: bytes) -> _Opinion:
    name = f"reviewer {number}"
    trial.say(f"{name}: {kinds.command_text(command)}")
    code: int | None
    try:
        code, output = trial.run(command, packet, trial.options["timeout"])
    except CannotRun as error:
        trial.say(f"{name} cannot run: {error.cause}")
        code, output = None, trial.last_output()
    trial.keep(f"answer-{number}.txt", output)
    remarks = _remarks(name, output)
    if remarks and any(found.level == "error" for found in remarks):
        return _Opinion(name, "refuses", remarks)  # however it ended
    if code != 0 or remarks is None:
        trial.say(f"{name} printed:\n{output.decode(errors='replace')}" if output else f"{name} printed nothing.")
        return _Opinion(name, "cannot run" if code != 0 and b'"findings"' not in output else "is malformed")
    return _Opinion(name, "passes", remarks)


def _remarks(name: str, output: bytes) -> tuple[Remark, ...] | None:
    """The whole output must be the answer. JSON amid prose could be a quotation from the change."""
    text = output.decode(errors="replace").strip()
    fenced = re.fullmatch(r"```(?:json)?\r?\n(.*)\n```", text, re.DOTALL)
    try:
        answer = _Answer.model_validate_json(fenced[1] if fenced else text)
    except ValidationError:
        return None
    return tuple(_remark(name, found) for found in answer.findings)


def _remark(reviewer: str, found: _Finding) -> Remark:
    level: Level = "warning" if found.severity == "minor" else "error"
    message = f"{found.message} ({reviewer})"
    return remark(found.file or "", found.line, f"review-{found.severity}", message, found.fix or "", level)


def _verdict(opinions: list[_Opinion], wanted: int) -> Outcome:
    stances = [opinion.stance for opinion in opinions]
    note = ", ".join(f"{opinion.reviewer} {opinion.stance}" for opinion in opinions)
    result = judged((found for opinion in opinions for found in opinion.remarks), note)
    if "refuses" in stances and "passes" in stances:
        split = remark("", None, DISAGREEMENT, f"The reviewers disagree: {note}.", "A person decides.")
        return Outcome("inconclusive", note, remarks=[split, *result.remarks])
    if "refuses" in stances or stances.count("passes") >= wanted:
        return result
    return result._replace(status="inconclusive" if "is malformed" in stances else "error")
