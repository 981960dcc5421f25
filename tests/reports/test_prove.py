import pytest

from changeloop.proof.reports import Unreadable

PASSING = """
    use Test::More;
    ok 1, 'adds';
    ok 1;
    subtest names => sub { ok 1, 'trims'; done_testing };
    TODO: { local $TODO = 'soon'; ok 0, 'later' }
    done_testing;
"""


@pytest.mark.parametrize("options", ["", "--timer --jobs 2 --merge"])
def test_every_outcome(bench, options):
    bench.write(
        {
            "t/good.t": PASSING,
            "t/bad.t": "use Test::More tests => 2; ok 1, 'adds';\nis 1, 2, 'pads';",
            "t/dies.t": "use Test::More tests => 2; ok 1, 'adds'; die;",
            "t/skipped.t": "use Test::More skip_all => 'no database';",
            "t/unloaded.t": "use Absent;",
        }
    )
    bench.run(f"prove -v {options}")
    assert bench.outcomes("tap") == {
        "t/good.t::adds": "pass",
        "t/good.t::(untitled)": "pass",
        "t/good.t::names::trims": "pass",
        "t/good.t::later": "skip",
        "t/bad.t::adds": "pass",
        "t/bad.t::pads": "fail",
        "t/dies.t::adds": "pass",
        "t/dies.t": "fail",
        "t/skipped.t": "skip",
        "t/unloaded.t": "unloaded",
    }
    assert bench.failure("tap", "t/bad.t::pads") == (2, "got: '1' expected: '2'")

    bench.cut_log_at("Result:")
    with pytest.raises(Unreadable, match="cut short"):
        bench.read("tap")


@pytest.mark.parametrize(
    ("command", "script", "cause"),
    [
        ("prove", PASSING, "-v"),
        ("prove", "use Test::More tests => 1; ok 0;", "-v"),
        ("prove -v", "use Test::More tests => 1; ok 1; BAIL_OUT('no database');", "no database"),
    ],
)
def test_output_that_decides_nothing(bench, command, script, cause):
    bench.write({"t/names.t": script})
    bench.run(command)
    with pytest.raises(Unreadable, match=cause):
        bench.read("tap")
