"""Programs that read, search and filter. A pattern is data; the files beside it are what counts."""

import binascii
import os
import re

from changeloop.guard.call import Call, Program, named, reading
from changeloop.guard.code import awk as awk_code
from changeloop.guard.effects import SOME_NAME, derived_from, is_literal

_GREP_VALUED = (
    "-e -f -m -A -B -C -d -D --regexp --file --max-count --after-context --before-context --context "
    "--include --exclude --exclude-dir"
)
_RIPGREP_VALUED = f"{_GREP_VALUED} -g -t -T -r -j -M -E --glob --iglob --type --type-not --replace --max-depth --pre"
_TRANSFORMING = "cut paste nl rev fold fmt column od xxd hexdump strings iconv comm join expand zcat bzcat xzcat base32"
_FILTER_VALUED = {
    "head": "-n -c",
    "tail": "-n -c",
    "sort": "-k -t -o -T -S --output",
    "shuf": "-n -i -o --output",
    "cut": "-d -f -c -b",
    "paste": "-d",
    "iconv": "-f -t -o --output",
    "xxd": "-l -s -c -g",
    "uniq": "-f -s -w",
}


def ls(call: Call) -> str | None:
    options = call.options("-I -w")
    if options.has("-l -R"):
        return None
    listed = [word if "*" in word or options.has("-d") else SOME_NAME for word in options.operands]
    return "".join(f"{word}\n" for word in listed or [SOME_NAME])


def passes_lines(call: Call) -> str:
    """Prints some or all of the lines that it gets, unchanged."""
    options = call.options(_FILTER_VALUED.get(call.name, ""))
    if call.name in ("uniq", "xxd"):
        call.writes(options.operands[1:2])
        return call.input_from(options.operands[:1])
    if call.name in _FILTER_VALUED:
        call.writes(options.values("-o --output"))
    return call.input_from(options.operands)


def compares(call: Call) -> None:
    options = call.options("-x -I -U --exclude --label")
    call.reads(options.operands, below=options.has("-r --recursive"))


def tr(call: Call) -> str:
    return call.stdin if call.arguments in (["\\n", "\\0"], ["\\n", " "], ["-d", "\\r"]) else call.unknown_output


def base64(call: Call) -> str:
    options = call.options("-w -o")
    call.writes(options.values("-o"))
    text = call.input_from(options.operands)
    if not options.has("-d -D --decode") or not is_literal(text):
        return derived_from(text)
    try:
        return binascii.a2b_base64(text).decode(errors="replace")
    except ValueError:
        return derived_from(text)


def grep(call: Call) -> str:
    plain = call.name.endswith("grep")
    options = call.options(_GREP_VALUED if plain else _RIPGREP_VALUED)
    files = options.operands if options.has("-e -f --regexp --file --files") else options.operands[1:]
    below = options.has("-r -R --recursive") if plain else bool(files) or call.shell.stdin is None
    for preprocessor in options.values("--pre"):
        call.shell.run_program([preprocessor])
    places = files or (["."] if below else [])
    if options.has("-l -L --files --files-with-matches --files-without-match"):
        folders = [place for place in places if os.path.isdir(call.scope.path(place))]
        return "".join(f"{os.path.join(place, SOME_NAME) if place in folders else place}\n" for place in places)
    if options.has("-c -q --count --quiet"):
        return SOME_NAME
    call.reads(places, below=below)
    text = call.input_from(places)
    return derived_from(text) if options.has("-o -r --only-matching --replace") else text


def sed(call: Call) -> str:
    # BSD's sed takes the suffix of `-i` as a word of its own.
    call.arguments = [word for word in call.arguments if word not in ("", ".bak")]
    call.arguments = ["-i" if word.startswith("-i.") else word for word in call.arguments]
    options = call.options("-e -f --expression --file")
    scripts = options.values("-e --expression")
    files = options.operands if options.has("-e -f --expression --file") else options.operands[1:]
    for script in scripts or options.operands[:1]:
        if "w /" in script and len(script) < 1000:
            call.writes(re.findall(r"(?:^|[;/\d$])[gp]?w (/\S+)\s*$", script))
    if options.has("-i -I --in-place"):
        call.writes(files)
        return ""
    call.only_reads = True
    return derived_from(call.input_from(files))


def awk(call: Call) -> str:
    options = call.options("-F -v -f -i -e")
    script = "" if options.has("-f") else options.value("-e") or options.operand(0)
    files = [word for word in options.operands[not options.has("-f -e") :] if "=" not in word]
    if "inplace" in options.values("-i"):
        call.writes(files)
    call.only_reads = not options.has("-f -i")
    if "system" in script or "|" in script or ">" in script:
        awk_code.follow(call, script)
    return derived_from(call.input_from(files))


def jq(call: Call) -> str:
    words, operands = iter(call.arguments), []
    for word in words:
        if word in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            _, value = next(words, ""), next(words, "")
            call.reads([value] if word.endswith("file") else [])
        elif not word.startswith("-"):
            operands.append(word)
    files = operands[2:] if operands[:1] in (["e"], ["eval"]) else operands[1:]
    if call.name == "yq" and call.options().has("-i --inplace --in-place"):
        call.writes(files)
    return derived_from(call.input_from(files))


PROGRAMS: dict[str, Program] = {
    **reading(
        "stat file du df wc tree ps pgrep top free uptime lsof lsblk ss netstat type printenv locale getconf man "
        "md5sum sha1sum sha256sum sha512sum shasum cksum md5 b2sum cloc tokei yes jobs history dirs cal",
        lambda call: None,  # these see names, sizes and digests, and show no content
    ),
    **reading("ls dir eza", ls),
    **reading("cat tac head tail less more bat sort uniq shuf", passes_lines),
    **reading(_TRANSFORMING, lambda call: derived_from(passes_lines(call))),
    **reading("diff cmp sdiff colordiff", compares),
    **reading("tr", tr),
    **reading("base64", base64),
    **reading("grep egrep fgrep zgrep rg ag ack", grep),
    **named("sed gsed", sed),
    **named("awk gawk mawk nawk", awk),
    **reading("jq yq", jq),
}
