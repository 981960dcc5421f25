"""Judges a source file beside its test, with no repository."""

import textwrap

from changeloop.proof.rigging.inspection import suspicions


def verdict(code, test, old="", ending="py", other=""):
    code, test, old = (textwrap.dedent(text) for text in (code, test, old))
    new = {f"a.{ending}": code, f"b.{ending}": other}
    found = suspicions({f"a.{ending}": old}, new, lambda _: ({}, {f"t.{ending}": test}))
    return "blocks" if any(each.is_strong for each in found) else "shown" if found else "silent"


def asserting(*claims):
    return "def test_it():\n" + "".join(f"    assert {claim}\n" for claim in claims)
