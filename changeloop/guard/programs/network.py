"""Programs that download, upload and reach other machines."""

import os

from changeloop.guard.addresses import is_local
from changeloop.guard.call import Call, Options, Program, flagged, named
from changeloop.guard.effects import DOWNLOADED, SOME_NAME, is_unknown
from changeloop.guard.programs.files import read_for_copy

_CURL_SENDS = (
    "-d -F -T --data --data-raw --data-binary --data-ascii --data-urlencode --json --form --form-string --upload-file"
)
_CURL_VALUED = (
    f"{_CURL_SENDS} -o -X -H -u -A -e -b -c -D -m -w -x -K -E -r -C --output --output-dir --request --header "
    "--user --url --user-agent --cookie --cookie-jar --dump-header --max-time --connect-timeout --retry "
    "--retry-delay --write-out --proxy --config --cert --key --cacert --proto --resolve --netrc-file --unix-socket"
)
_WGET_SENDS = "--post-data --post-file --body-data --body-file"
_WGET_VALUED = f"{_WGET_SENDS} -O -P -o -a -T -t -U -i --output-document --directory-prefix --method --header"
_RSYNC_VALUED = "-e -f --rsh --exclude --include --filter --exclude-from --files-from --chmod"
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def curl(call: Call) -> str:
    options = call.options(_CURL_VALUED)
    urls = options.operands + options.values("--url")
    sent = options.values(_CURL_SENDS)
    named_files = [value.replace("=<", "=@").partition("@")[2].partition(";")[0] for value in sent if "{" not in value]
    call.reads(named_files + options.values("-T --upload-file"))
    call.reads(url.removeprefix("file://") for url in urls if url.startswith("file://"))
    method = options.value("-X --request", "POST" if sent and not options.has("-G --get") else "GET")
    call.writes(options.values("-c -D --cookie-jar --dump-header"))
    saved = options.values("-o --output")
    if options.has("-O --remote-name --remote-name-all"):
        saved += map(_file_name, urls)
    folder = options.value("--output-dir")
    return _fetched(call, urls, method, [file if file == "-" else os.path.join(folder, file) for file in saved])


def wget(call: Call) -> str:
    options = call.options(_WGET_VALUED)
    call.reads(options.values("--post-file --body-file"))
    call.writes(options.values("-o -a"))
    folder = options.value("-P --directory-prefix")
    by_url = [os.path.join(folder, _file_name(url)) for url in options.operands]
    saved = options.values("-O --output-document") or by_url
    method = options.value("--method", "POST" if options.has(_WGET_SENDS) else "GET")
    return _fetched(call, options.operands, method, [] if options.has("--spider") else saved)


def httpie(call: Call) -> str:
    options = call.options("-o -a --output --auth --session")
    explicit = options.operand(0).isalpha() and len(options.operands) > 1 and options.operand(0) != "localhost"
    url, *items = options.operands[explicit:] or [""]
    call.reads(item.partition("@")[2] for item in items if "@" in item)
    sends = call.shell.stdin is not None or any(("=" in item and "==" not in item) or "@" in item for item in items)
    method = "POST" if sends else "GET"
    if explicit:
        method = options.operand(0)
    return _fetched(call, [url], method, options.values("-o --output"))


def ssh(call: Call) -> str:
    options = call.options("-i -p -l -o -F -J -L -R -D -b -c -E -W", stop_at_operand=True)
    if options.operands and not options.has("-G"):
        call.flag("outward")
    return DOWNLOADED


def remote_copy(call: Call) -> None:
    options = call.options(_RSYNC_VALUED if call.name == "rsync" else "-i -P -o -F -J -l")
    if len(options.operands) < 2 or options.has("-n --dry-run --list-only"):
        return
    *sources, destination = options.operands
    local = [source for source in sources if not _is_remote(source)]
    for source in local:
        read_for_copy(call, source, destination)
    call.deletes(os.path.join(source, SOME_NAME) for source in local if options.has("--remove-source-files"))
    if _is_remote(destination):
        call.flag("outward")
    else:
        _fill(call, options, destination)


def socket(call: Call) -> str:
    options = call.options("-p -w -s -e -c -q")
    if options.has("-e -c") or any(word.lower().startswith(("exec:", "system:")) for word in options.operands):
        call.scope.note("remote-code", "a shell")
    elif not options.has("-z") and not is_local(options.operand(0)):
        call.flag("outward")
    return DOWNLOADED


def _fill(call: Call, options: Options, destination: str) -> None:
    is_folder = destination.endswith("/") or os.path.isdir(call.scope.path(destination))
    if any(name.startswith("--del") for name, _ in options.given):
        call.deletes([os.path.join(destination, SOME_NAME)])
    else:
        call.writes([os.path.join(destination, SOME_NAME) if is_folder else destination])


def _fetched(call: Call, urls: list[str], method: str, saved: list[str]) -> str:
    call.only_reads = method.upper() in _SAFE_METHODS
    if not call.only_reads and not all(map(is_local, urls)):
        call.flag("outward")
    files = [file for file in saved if file not in ("-", "/dev/stdout")]
    call.writes(files)
    for file in files:
        call.scope.store(file, DOWNLOADED)
    return "" if files else DOWNLOADED


def _file_name(url: str) -> str:
    name = url.partition("?")[0].rpartition("/")[2]
    return SOME_NAME if is_unknown(name) or not name else name


def _is_remote(word: str) -> bool:
    return ":" in word.partition("/")[0]


PROGRAMS: dict[str, Program] = {
    "curl": curl,
    "wget": wget,
    **named("http https xh", httpie),
    **named("ssh mosh", ssh),
    **named("scp rsync", remote_copy),
    **named("nc ncat netcat socat telnet", socket),
    **flagged("sftp ftp lftp ssh-copy-id sshpass mail mailx sendmail mutt msmtp ngrok cloudflared", "outward"),
}
