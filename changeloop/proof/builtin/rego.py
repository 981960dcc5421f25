"""Evaluates one request with regopy. It is a program of its own: the engine prints to stdout, and cannot be stopped."""

import json
import sys


def main(request_file: str, answer_file: str) -> None:
    from regopy import Interpreter, RegoError  # type: ignore[import-untyped]

    with open(request_file, encoding="utf-8") as file:
        request = json.load(file)
    engine = Interpreter()
    engine.strict_built_in_errors = True  # otherwise a rule that breaks is a rule that does not deny
    try:
        for name, source in request["modules"].items():
            engine.add_module(name, source)
        # The engine compares strings as they are written, so an escaped letter would equal no other.
        engine.set_input_term(json.dumps(request["input"], ensure_ascii=False))
        output = engine.query("rules = data.changeloop")
    except RegoError:
        sys.exit(1)  # it has printed the place and the cause
    except json.JSONDecodeError as error:
        sys.exit(error.doc)
    if not output.ok():
        sys.exit("A rule failed while it was evaluated, as by a value of the wrong type.")
    with open(answer_file, "w", encoding="utf-8") as file:
        json.dump(output[0].bindings.get("rules", {}), file)


if __name__ == "__main__":
    main(*sys.argv[1:])
