import pytest

from changeloop.proof import reports, selectors
from changeloop.proof.reports.names import distinct
from changeloop.proof.results import Result


def named(*names):
    return distinct(Result("", "", name, "pass") for name in names)


@pytest.mark.parametrize(
    ("name", "steady"),
    [
        ("[1] cart=shop.Cart@1a2b3c", "[1] cart=shop.Cart@…"),
        ("[1] [I@6b0d80ed, [Ljava.lang.String;@3cfdd82", "[1] [I@…, [Ljava.lang.String;@…"),
        ("[3] shop.NamesTest$$Lambda/0x000000005c1638e0@6b0d80ed", "[3] shop.NamesTest$$Lambda…"),
        ("[3] NamesTest$$Lambda$14/1283928880@12a3b", "[3] NamesTest$$Lambda…"),
        ("test_sums[<Cart object at 0x7f6bc95a7730>]", "test_sums[<Cart object at 0x…>]"),
        ("test_sums[<function add at 0x1d3c5e0>]", "test_sums[<function add at 0x…>]"),
        ("test_sums[<Mock id='140213371337'>]", "test_sums[<Mock id='…'>]"),
        ("TestSums[&{0xc000012345_2}]", "TestSums[&{0x…_2}]"),
        ("Pads/8-byte object <A0-1B 00-00>", "Pads/8-byte object <…>"),
    ],
)
def test_an_address_is_left_out(name, steady):
    assert named(name)[0].name == steady


@pytest.mark.parametrize("name", ["Ann@cafe.com", "lodash@abc1234", "test_crc[0xDEADBEEF]", "0xffffffffffffffff"])
def test_what_only_looks_like_an_address_stays(name):
    assert named(name)[0].name == name


def test_namesakes_never_take_another_tests_name():
    assert [test.name for test in named("twin", "twin", "twin[2]", "twin")] == ["twin", "twin[3]", "twin[2]", "twin[4]"]


def test_a_selector_names_every_namesake():
    tests = named("pads[a]", "pads[a]", "pads[b]")
    assert selectors.matching("pads[a]", tests) == tests[:2]


def test_two_reports_of_one_test_are_two_tests_and_no_retry(bench):
    bench.report.write_text('<testsuite name="pytest"><testcase classname="test_a" name="test_b"/></testsuite>')
    tests = reports.read("junit", reports.Run(bench.root, [], bench.log, [bench.report] * 2)).tests
    assert [(test.name, test.retried) for test in tests] == [("test_b", False), ("test_b[2]", False)]


@pytest.mark.parametrize(
    ("attributes", "test_id"),
    [
        ('classname="" name=""', "(untitled)"),
        ('classname=" " name=" "', "(untitled)"),
        ('classname="a.test.js" name=""', "a.test.js::(untitled)"),
        ('classname="a.test.js" name="names &gt; "', "a.test.js::names::(untitled)"),
        ('classname="names" name="" file="a.test.js"', "a.test.js::names::(untitled)"),
    ],
)
def test_untitled_tests(bench, attributes, test_id):
    bench.write({"a.test.js": ""})
    bench.report.write_text(f"<testsuite>{f'<testcase {attributes}/>' * 2}</testsuite>")
    assert bench.outcomes("junit") == {test_id: "pass", f"{test_id}[2]": "pass"}
