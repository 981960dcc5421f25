import pytest

from changeloop.proof.reports import Unreadable


def test_every_outcome(bench):
    bench.write(
        {
            "api/go.mod": "module example.com/shop\ngo 1.21",
            "api/names_test.go": """
                package shop
                import ("os"; "testing")
                func TestTrim(t *testing.T) {
                    t.Run("a b", func(t *testing.T) { t.Errorf("too long") })
                    t.Run("c", func(t *testing.T) {})
                }
                func TestLater(t *testing.T) { t.Skip() }
                func TestLeaves(t *testing.T) { os.Exit(3) }
            """,
            "api/db/rows_test.go": 'package db\nimport "testing"\nfunc TestRows(t *testing.T) { absent() }',
            "api/untested/code.go": "package untested",
        }
    )
    bench.run("go test -C api -json -vet=off ./...")
    assert bench.outcomes("go") == {
        "api/names_test.go::TestTrim": "fail",
        "api/names_test.go::TestTrim[a_b]": "fail",
        "api/names_test.go::TestTrim[c]": "pass",
        "api/names_test.go::TestLater": "skip",
        "api/names_test.go::TestLeaves": "fail",
        "api/db/rows_test.go": "unloaded",
    }
    assert bench.failure("go", "api/names_test.go::TestTrim[a_b]") == (4, "names_test.go:4: too long")

    bench.cut_log_at('{"Time"')
    with pytest.raises(Unreadable, match="ends before"):
        bench.read("go")
