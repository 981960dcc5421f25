"""A function that ignores its input."""

from verdicts.judging import asserting, verdict


def test_a_stub_is_shown_only_if_a_test_expects_its_answer():
    stub = "def label(price):\n    return ''"
    assert verdict(stub, asserting("label(3) == ''")) == "shown"
    assert verdict(stub, asserting("label(3) == '3 EUR'")) == "silent"
