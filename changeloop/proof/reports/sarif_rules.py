"""Finds the rule of a SARIF result, and the level that the rule gives it."""

from typing import NamedTuple

from changeloop.store.records import Json


class Rule(NamedTuple):
    id: str = ""
    guid: str = ""
    level: str = "warning"
    messages: Json = {}  # noqa: RUF012
    help: str = ""


class Rules:
    """Those of one scan: its driver's and its extensions'."""

    def __init__(self, scan: Json) -> None:
        tool = scan.get("tool", {})
        self._components: list[Json] = [tool.get("driver", {}), *(tool.get("extensions") or ())]
        self._rules = [list(map(_rule, component.get("rules") or ())) for component in self._components]
        self._by_name = [_by_name(rules) for rules in self._rules]
        self._overrides = [self._levels_in(invocation) for invocation in scan.get("invocations") or ()]

    def of(self, result: Json) -> Rule:
        """Empty if the scan does not describe the rule."""
        reference = dict(result.get("rule") or {})
        if result.get("ruleId"):
            reference["id"] = result["ruleId"]
        if result.get("ruleIndex", -1) >= 0:
            reference["index"] = result["ruleIndex"]
        return self._find(reference)

    def level_of(self, result: Json, rule: Rule) -> str:
        if result.get("level"):
            return str(result["level"])
        if result.get("kind", "fail") != "fail":
            return "none"
        invocation = int(result.get("provenance", {}).get("invocationIndex", -1))
        if invocation < 0 and len(self._overrides) == 1:
            invocation = 0
        if 0 <= invocation < len(self._overrides) and id(rule) in self._overrides[invocation]:
            return self._overrides[invocation][id(rule)]
        return rule.level

    def _levels_in(self, invocation: Json) -> dict[int, str]:
        """By each rule's identity, since two components may use one id."""
        levels = {}
        for override in invocation.get("ruleConfigurationOverrides") or ():
            level = override.get("configuration", {}).get("level")
            if level and (rule := self._find(override["descriptor"])) != Rule():
                levels[id(rule)] = level
        return levels

    def _find(self, reference: Json) -> Rule:
        name, index = reference.get("id", ""), reference.get("index", -1)
        places = self._places(reference.get("toolComponent"))
        listed: list[Rule] = []
        if index >= 0 and places:
            listed = self._rules[places[0]][index : index + 1]
        # An id may name a part of a rule, as `R1/loop` does of `R1`.
        if listed and (not name or f"{name}/".startswith(f"{listed[0].id}/")):
            return listed[0]
        parts = name.split("/")
        for key in (reference.get("guid"), *("/".join(parts[:end]) for end in range(len(parts), 0, -1))):
            for place in places:
                if key in self._by_name[place]:
                    return self._by_name[place][key]
        if index >= 0 and not (listed or name):
            raise LookupError(f"there is no rule at index {index}")
        return next(iter(listed), Rule())

    def _places(self, component: Json | None) -> list[int]:
        """The components to look in. A reference without one means the driver, but some scanners leave it out."""
        every = range(len(self._components))
        if not component:
            return sorted(every, key=lambda place: not self._rules[place])
        if component.get("index", -1) >= 0:
            return [component["index"] + 1]
        for key in ("guid", "name"):
            if key in component:
                return [place for place in every if self._components[place].get(key) == component[key]]
        return [0]


def _rule(described: Json) -> Rule:
    level = described.get("defaultConfiguration", {}).get("level", "warning")
    advice = described.get("help", {}).get("text", "")
    if described.get("helpUri"):
        advice = f"See {described['helpUri']}"
    return Rule(described.get("id", ""), described.get("guid", ""), level, described.get("messageStrings", {}), advice)


def _by_name(rules: list[Rule]) -> dict[str, Rule]:
    return {name: rule for rule in reversed(rules) for name in (rule.id, rule.guid) if name}
