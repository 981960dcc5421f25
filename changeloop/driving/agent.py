"""An agent as `cl run` is given it: the name of a preset, or any command."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from changeloop.agents import presets
from changeloop.change.position import Position
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, listing
from changeloop.sandbox import shell
from changeloop.store.project import Project

Agent = str | list[str]

_TRY_LATER = 75  # EX_TEMPFAIL
_RATE_LIMIT = r"(?i)rate.?limit|too many requests|overloaded|\b[45]29\b"


def line_up(project: Project, policy: Config, first: str | None, fallbacks: Sequence[str]) -> list[Agent]:
    """The agents in the order of their turns. A host that is not installed has none."""
    chosen = policy.agent if first is None else first
    if not chosen or not str(chosen).strip():
        fix = f"Give `--agent CMD`, or set `agent:` in changeloop.yaml. The presets are {listing(presets.PRESETS)}."
        raise Invalid("no-agent", "No agent is named.", fix)
    agents: list[Agent] = []
    missing = []
    for agent in (chosen, *(fallbacks or policy.fallback_agents)):
        if agent in presets.PRESETS and not shutil.which(str(agent)):
            missing.append(str(agent))
        elif agent not in agents:
            agents.append(agent)
    if not agents:
        raise Invalid("agent-missing", f"`{missing[0]}` is not on the PATH.", "Install it, or name another agent.")
    for name in missing:
        project.progress.tell(f"`{name}` is not on the PATH, so it is passed over.")
    return agents


def launch_of(position: Position, agent: Agent, dollars_left: float | None) -> presets.Launch:
    """With the whole environment of the agent."""
    env = {**os.environ, "PWD": str(position.sandbox.path)}
    scripts = Path(sys.executable).parent
    if not shutil.which("cl") and (scripts / "cl").exists():  # the brief tells the agent to call it
        env["PATH"] = os.pathsep.join([*os.get_exec_path(), str(scripts)])
    if isinstance(agent, str) and agent in presets.PRESETS:
        preset = presets.launch(agent, position.policy, dollars_left)
        return preset._replace(environment=env | preset.environment)
    return presets.Launch(shell.argv_of(agent, env), env)


def is_rate_limited(agent: Agent, exit_code: int, output: str) -> bool:
    if isinstance(agent, str) and agent in presets.PRESETS:
        return presets.is_rate_limited(agent, exit_code, output)
    last_lines = "\n".join(output.rstrip().split("\n")[-3:])
    return exit_code == _TRY_LATER or (exit_code != 0 and bool(re.search(_RATE_LIMIT, last_lines)))
