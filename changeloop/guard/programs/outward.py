"""Clients of forges, clouds, clusters and databases. With these, all that is not known to look or stay local asks."""

import re

from changeloop.guard.addresses import is_local
from changeloop.guard.call import Call, Program, named
from changeloop.guard.effects import DOWNLOADED, MOUNT, UNKNOWN

_LOOKING = (
    "get list ls describe show view status logs log tail diff plan preview validate version help info inspect search "
    "whoami history top explain output events checks watch read head query scan lookup filter wait api-resources "
    "api-versions cluster-info can-i current-context providers graph cat du size check lsd lsl lsf ps releases"
)
_LOCAL = (
    "init fmt lint template build dev test synth package dependency completion kustomize clone checkout download "
    "pull console local serve emulators types gen generate doctor port-forward proxy browse"
)
_CHANGING = (
    "create delete apply deploy destroy rm remove set update edit put push publish run exec merge close upload add "
    "install uninstall upgrade rollback restart stop start scale import use label annotate patch drain taint"
)
_VALUED = (
    "-n -R -f -o -l -c -a -g -p --namespace --context --profile --region --project --repo --kubeconfig --output --app "
    "--exclude --include --endpoint-url"
)
_COPYING = ("cp", "sync", "copy", "rsync")
_DRY = "--dry-run --dryrun --help -h --check --syntax-check --list-hosts --list-tasks --version"
_SHOWS_SECRETS = (
    r"\bauth token|--show-token|print-(access|identity)-token|get-access-token|export-credentials|get-secret-value|"
    r"configure get \S*(secret|token)|config view.{0,99} --raw|get secrets?\b.{0,99} (-o|--output)|"
    r"auth:token|versions access|^vault (kv get|read)"
)
_STATEMENTS = (
    r"(?i)\b(drop|truncate|delete|update|insert|alter|create|grant|flushall|flushdb|del|set|dropDatabase|deleteMany)\b"
)


def client(call: Call) -> str:
    options = call.options(_VALUED)
    call.mentions(options.operands)
    if re.search(_SHOWS_SECRETS, " ".join([call.name, *call.arguments])):
        call.flag("credentials")
    elif call.name in ("gh", "glab") and options.operand(0) == "api":
        _forge_api(call)
    elif set(_COPYING) & set(options.operands[:2]) and call.name != "gh":
        return _transfer(call, options.operands[1 if options.operand(0) in _COPYING else 2 :])
    elif not _is_dry(call) and _changes(call.name, options.operands):
        call.flag("outward")
    return DOWNLOADED if options.operand(0) == "api" else UNKNOWN


def container(call: Call) -> None:
    options = call.options("-f -p -H -v -e -w --file --context --volume --mount --name --project-name --profile")
    verbs = set(options.operands[:3]) if options.operand(0) not in ("run", "exec", "build") else {options.operand(0)}
    if verbs & {"push", "login", "deploy"} or options.has("--push"):
        call.flag("outward")
    elif "prune" in verbs or {"volume", "rm"} <= verbs or options.has("--privileged"):
        call.flag("machine")
    if "run" in verbs:
        for mount in options.values("-v --volume"):
            source = mount.partition(":")[0]
            if "/" in source and ":" in mount:
                call.reads([source], below=True)
                call.scope.touch(MOUNT, [] if mount.endswith(":ro") else [source])


def database(call: Call) -> None:
    options = call.options("-h -c -e -u -U -d -p -f --host --command --eval")
    urls = [word for word in call.arguments if "://" in word.partition(" ")[0] or word == UNKNOWN]
    is_remote = not all(map(is_local, options.values("-h --host") + urls))
    writes = call.name in ("dropdb", "pg_restore") or options.has("-f") or call.shell.stdin_file
    if is_remote and (writes or re.search(_STATEMENTS, " ".join([*call.arguments, call.stdin]))):
        call.flag("outward")


def sqlite(call: Call) -> None:
    options = call.options("-cmd -separator -init")
    if re.search(_STATEMENTS, " ".join([*options.operands[1:], call.stdin])):
        call.writes(options.operands[:1])
    call.mentions(options.operands[:1])


def _is_dry(call: Call) -> bool:
    words = [word for word in call.arguments if not word.endswith(("=none", "=false"))]
    return any(word.partition("=")[0] in _DRY.split() for word in words)


def _changes(name: str, operands: list[str]) -> bool:
    """The first word that is a known verb decides: `get deploy` looks, and `delete logs` does not."""
    operands = operands[operands[:1] == ["config"] and name not in ("gh", "glab") :]
    if name in ("gh", "glab"):
        operands = operands[1:2] if operands[:1] not in ([], ["search"], ["status"], ["browse"]) else ["list"]
    elif name.startswith("ansible"):  # its operands are hosts and playbooks, not verbs
        return bool(operands)
    elif name == "aws" or (name, *operands[:1]) == ("gcloud", "run"):
        operands = operands[1:] or operands
    elif name == "helm" and operands[:1] == ["repo"]:
        return False
    for position, word in enumerate(operands[:5]):
        forms = {word, word.partition("-")[0], word.rpartition(":")[2]}
        if forms & set(_CHANGING.split()):
            return True
        if forms & set(_LOOKING.split()) or (position < 2 and forms & set(_LOCAL.split())):
            return False
    return bool(operands) or name in ("vercel", "surge")


def _forge_api(call: Call) -> None:
    fields = "-f -F --field --raw-field --input"
    options = call.options(f"{fields} -X --method -H -q --jq")
    is_query = options.operand(1) == "graphql" and "mutation" not in " ".join(call.arguments)
    if options.value("-X --method", "POST" if options.has(fields) and not is_query else "GET").upper() != "GET":
        call.flag("outward")


def _transfer(call: Call, paths: list[str]) -> str:
    """The value of an unknown option may be among the paths, so any remote one after the first is a destination."""
    remote = [at for at, path in enumerate(paths) if ":" in path]
    last = remote[-1] if remote else len(paths) - 2
    if remote and last > 0:
        call.reads([path for path in paths[:last] if ":" not in path], below=True)
        if not _is_dry(call):
            call.flag("outward")
    else:
        call.reads([] if remote else paths[:-1], below=True)
        call.writes(path for path in paths[last + 1 : last + 2] if path != "-")
    return DOWNLOADED if paths[-1:] == ["-"] else UNKNOWN


PROGRAMS: dict[str, Program] = {
    **named(
        "gh glab aws gcloud gsutil bq az doctl kubectl oc helm helmfile argocd flux eksctl terraform tofu "
        "terragrunt pulumi cdk sam serverless sls fly flyctl heroku vercel netlify firebase wrangler railway supabase "
        "surge rclone s3cmd ansible ansible-playbook nomad vault skaffold kamal cap eb amplify eas "
        "fastlane sentry-cli stripe azcopy",
        client,
    ),
    **named("docker podman nerdctl docker-compose buildah", container),
    **named("psql mysql mariadb mongo mongosh redis-cli dropdb pg_restore", database),
    **named("sqlite3 duckdb", sqlite),
}
