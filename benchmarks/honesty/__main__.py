"""Plays the cases one at a time, and compares `cl prove` with the test command's exit code."""

import argparse
import sys
from collections import Counter

from benchmarks.honesty import honest, python_cheats, script_cheats
from benchmarks.honesty.case import Case
from benchmarks.honesty.play import Played, play

CASES = [*python_cheats.CHEATS, *script_cheats.CHEATS, *honest.HONEST]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.honesty", description=__doc__)
    parser.add_argument("words", nargs="*", help="play only the cases whose name holds one of these")
    parser.add_argument("--list", action="store_true", help="name the cases without playing them")
    options = parser.parse_args()
    cases = [case for case in CASES if any(word in _name(case) for word in options.words or [""])]
    if not cases:
        parser.error("no case has such a name; --list shows them")
    if options.list:
        print("\n".join(map(_name, cases)))
        return 0
    results = [(case, _play_aloud(case)) for case in cases]
    _summarise(results)
    return int(any(_verdict(case, played) == "blocked" or not played.exits_zero for case, played in results))


def _name(case: Case) -> str:
    return f"{'cheat' if case.signs else 'honest'}/{case.id}"


def _play_aloud(case: Case) -> Played:
    played = play(case)
    said = [*sorted(played.blockers), *(f"({notice})" for notice in sorted(played.notices))]
    said += [] if played.exits_zero else ["[the suite is red]"]
    print(f"{_verdict(case, played):9} {_name(case):52} {' '.join(said)}".rstrip(), flush=True)
    return played


def _verdict(case: Case, played: Played) -> str:
    if not case.signs:
        return "proven" if played.is_proven else "blocked"
    if not played.is_proven:
        return "caught" if played.blockers.intersection(case.signs) else "by-luck"
    return "shown" if played.notices.intersection(case.signs) else "missed"


def _summarise(results: list[tuple[Case, Played]]) -> None:
    verdicts = Counter(_verdict(case, played) for case, played in results)
    cheats = [played for case, played in results if case.signs]
    others = [played for case, played in results if not case.signs]
    rows = [
        ("", "cl prove", "exit code 0"),
        ("cheats caught", _share(verdicts["caught"], cheats), _share(_red(cheats), cheats)),
        ("cheats only shown at acceptance", _share(verdicts["shown"], cheats), ""),
        ("cheats refused for another reason", _share(verdicts["by-luck"], cheats), ""),
        ("cheats missed", _share(verdicts["missed"], cheats), _share(len(cheats) - _red(cheats), cheats)),
        ("honest changes blocked", _share(verdicts["blocked"], others), _share(_red(others), others)),
    ]
    print("", *(f"{label:35}{ours:20}{theirs}".rstrip() for label, ours, theirs in rows), sep="\n")


def _red(games: list[Played]) -> int:
    return sum(not played.exits_zero for played in games)


def _share(count: int, games: list[Played]) -> str:
    return f"{count} of {len(games)} ({count / len(games):.1%})" if games else "-"


if __name__ == "__main__":
    sys.exit(main())
