"""A secret that someone pastes into a contract or a message goes no further."""

import json

from support import DOCS_CLAIM, write

SECRET = "q7Lm2xVt9pRw4k"


def test_a_secret_in_a_claim_or_an_undo_stays_out_of_messages_and_reports(empty):
    write(empty.root, {"keys.local": f"MAILER={SECRET}\n"})
    project = empty.start({"docs": empty.docs_check}, setup={"copy": ["keys.local"]})
    project.change("note", {"docs/note.md": "Notes.\n"}, [DOCS_CLAIM | {"says": f"Mail goes out with {SECRET}"}])
    project.accept("note")
    project.run("report", "note")
    [page] = project.state.glob("reports/*.html")
    shown = [page.read_text(), project.run("report", "note", "--markdown").out]
    project.cl("land", "note")
    shown.append(json.dumps(project.proof("note")))
    project.cl("land", "--undo", "note", "--yes", "-m", f"Revoke {SECRET}")
    shown.append(project.git("log", "main"))
    assert [("Mail goes out with" in text, SECRET in text) for text in shown] == [(True, False)] * 4
