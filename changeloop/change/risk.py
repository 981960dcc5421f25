"""A change's risk tier, with the rule and the path that set it. Size plays no part."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from changeloop.change.multirepo import MOUNT
from changeloop.contract import dependencies, kinds, patterns
from changeloop.contract.schema import Config, RiskRules, Tier
from changeloop.git import trees
from changeloop.store.project import Project

Diff = Mapping[str, trees.Difference]

TIERS = ("low", "medium", "high")

# Whole words of a path: `author.py` is not authentication.
_HIGH_WORDS = {
    "authentication": "auth authn authentication authenticate login logins oauth oauth2 oidc sso saml jwt",
    "permissions": "permission permissions authz authorization authorisation authorize rbac acl acls iam codeowners",
    "secrets": "secret secrets credential credentials password passwords",
    "payments": "payment payments payout payouts",
    "migrations": "migration migrations migrate alembic",
}
_MANIFESTS = "dependency manifests"
_PATHS: dict[tuple[Tier, str], Sequence[str]] = {
    ("high", "CI"): (
        *("/.github/workflows/", "/.github/actions/", "/.circleci/", "/.buildkite/", "/.ci/", "/ci/", "Jenkinsfile"),
        *(".gitlab-ci.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml", ".travis.yml", ".drone.yml"),
    ),
    ("high", "secrets"): (".env", ".env.*", "*.pem", "*.key", "*.p12", "!.env.example", "!.env.sample"),
    ("high", "cl's policy"): (f"/{kinds.CONFIG_FILE}",),
    ("medium", _MANIFESTS): (*kinds.DEPENDENCY_MANIFESTS, "/.gitmodules"),
    ("medium", "public schemas"): (
        *("*.proto", "*.graphql", "*.graphqls", "*.avsc", "*.thrift", "*.xsd", "*.schema.json", "schema.json"),
        *("schema.sql", "schema.prisma", "openapi*.y*ml", "openapi*.json", "swagger*.y*ml", "swagger*.json"),
    ),
    ("medium", "infrastructure"): (
        *("Dockerfile", "Dockerfile.*", "*.dockerfile", "Containerfile", "docker-compose*.y*ml", "compose.y*ml"),
        *("*.tf", "*.tfvars", "terraform/", "k8s/", "kubernetes/", "helm/", "ansible/"),
        *("/infra/", "/infrastructure/", "/deploy/"),
    ),
}


class Reason(NamedTuple):
    tier: Tier
    rule: str
    path: str | None


class Risk(NamedTuple):
    tier: Tier
    reasons: list[Reason]  # those that reach the tier
    checks: list[str]  # that it asks for


def risk_of(project: Project, policy: Config, floor: Tier, paths: Sequence[str], diff: Diff) -> Risk:
    rules = policy.risk
    mounts = tuple(f"{MOUNT}/{name}/" for name in policy.repositories)

    def find() -> list[Reason]:
        return list(_reasons(rules, paths, mounts, _with_the_same_dependencies(project, diff)))

    reasons = [*project.cache.remember(("risk", rules, paths, mounts, [diff.get(path) for path in paths]), find)]
    if signers := [path for path in paths if policy.signing.signers in (path, _unmounted(path, mounts))]:
        reasons.append(Reason("high", "the list of signers", signers[0]))
    if floor != "low":
        reasons.append(Reason(floor, "`risk:` in claims.yaml", None))
    tier = max(("low", *(reason.tier for reason in reasons)), key=TIERS.index)
    checks = [*(rules.medium.checks if tier != "low" else ()), *(rules.high.checks if tier == "high" else ())]
    return Risk(tier, [reason for reason in reasons if reason.tier == tier], checks)


def _with_the_same_dependencies(project: Project, diff: Diff) -> set[str]:
    """The manifests in which only something else has changed."""
    paths = patterns.select(kinds.DEPENDENCY_MANIFESTS, diff)
    old = trees.read(project.git, {path: entry for path in paths if (entry := diff[path].old)})
    new = trees.read(project.git, {path: entry for path in paths if (entry := diff[path].new)})
    return {p for p in paths if dependencies.of(p, old.get(p, b"")) == dependencies.of(p, new.get(p, b""))}


def _reasons(rules: RiskRules, paths: Sequence[str], mounts: tuple[str, ...], harmless: set[str]) -> Iterator[Reason]:
    """Each rule that applies, with the first path that it applies to."""
    yield from (Reason("high", "risk.high.paths", path) for path in patterns.select(rules.high.paths, paths)[:1])
    yield from (Reason("medium", "risk.medium.paths", path) for path in patterns.select(rules.medium.paths, paths)[:1])
    # A page about logging in is no risk, but a text file may well contain a secret.
    code = [*kinds.not_prose(paths), *patterns.select(("*.txt", "!/openspec/", "!/docs/"), paths)]
    words = {path: _words(path) for path in code}
    for name, telling in _HIGH_WORDS.items():
        if path := next((path for path in code if not words[path].isdisjoint(telling.split())), None):
            yield Reason("high", name, path)
    within = {path: _unmounted(path, mounts) for path in code}
    for (tier, name), usual in _PATHS.items():
        matched = set(patterns.select(usual, list(within.values())))
        excused = harmless if name == _MANIFESTS else set()  # one in the folder of CI is still CI
        if path := next((path for path in code if within[path] in matched and path not in excused), None):
            yield Reason(tier, name, path)


def _unmounted(path: str, mounts: tuple[str, ...]) -> str:
    """The path within its own repository."""
    return next((path.removeprefix(mount) for mount in mounts if path.startswith(mount)), path)


def _words(path: str) -> set[str]:
    by_case = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", path)
    return {word.lower() for word in (*by_case, *re.findall(r"[A-Za-z0-9]+", path))}
