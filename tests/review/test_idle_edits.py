"""What a formatter does, and statements that do nothing, answer no rejection."""

import pytest

from changeloop.change.substance import of_file


@pytest.mark.parametrize(
    ("path", "before", "after", "is_same"),
    [
        ("a.ts", "f('a', [b])", 'f("a", [b,]);', True),
        ("a.ts", "f('a;')", "f('a')", False),
        ("a.py", "def f():\n  a()", "def f():\n  a()\n  pass\n...", True),
        ("a.md", "Prices are net", "Prices are **net**", True),
    ],
)
def test_an_idle_edit_leaves_the_work_as_it_was(path, before, after, is_same):
    assert (of_file(path, before.encode()) == of_file(path, after.encode())) is is_same
