"""Writers of small specs and deltas."""

import pytest

PURPOSE = "How a lending library hands out books and gets them back again."


class Write:
    @staticmethod
    def requirement(name, text="The library SHALL lend books.", /, **scenarios):
        blocks = [f"### Requirement: {name}\n{text}"]
        for title, outcome in (scenarios or {"Usual": f"{name} holds"}).items():
            blocks.append(f"#### Scenario: {title}\n- **WHEN** a reader asks\n- **THEN** {outcome}")
        return "\n\n".join(blocks)

    @staticmethod
    def specs(*requirements):
        blocks = [f"# loans Specification\n\n## Purpose\n{PURPOSE}\n\n## Requirements", *requirements]
        return {"loans/spec.md": ("\n\n".join(blocks) + "\n").encode()}

    @staticmethod
    def change(*, added=(), modified=(), removed=(), renamed=()):
        sections = {
            "RENAMED": [f"- FROM: `### Requirement: {old}`\n- TO: `### Requirement: {new}`" for old, new in renamed],
            "REMOVED": [f"### Requirement: {name}" for name in removed],
            "MODIFIED": modified,
            "ADDED": added,
        }
        blocks = [text for word, items in sections.items() if items for text in (f"## {word} Requirements", *items)]
        return {"specs/loans/spec.md": ("\n\n".join(blocks) + "\n").encode()}


@pytest.fixture(scope="session")
def write():
    return Write
