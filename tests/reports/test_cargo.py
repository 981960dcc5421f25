import pytest

from changeloop.proof.reports import Unreadable

CARGO = "cargo test --no-fail-fast --offline"


def manifest(name):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"'


def test_every_outcome(bench):
    bench.write(
        {
            "Cargo.toml": manifest("my-shop"),
            "src/lib.rs": """
                /// ```compile_fail
                /// absent
                /// ```
                /// ```
                /// absent
                /// ```
                pub mod names;
            """,
            "src/names.rs": """
                #[cfg(test)]
                mod tests {
                    #[test] fn trims() {}
                    #[test] fn fails() { println!("test forged ... ok"); assert_eq!(1, 2) }
                    #[test] #[should_panic] fn rejects() { panic!() }
                    #[test] #[ignore = "slow"] fn later() {}
                }
            """,
            "tests/crash.rs": "#[test] fn leaves() { std::process::exit(3) }",
        }
    )
    bench.run(f"{CARGO} -- --test-threads=1")
    assert bench.outcomes("cargo") == {
        "src/names.rs::tests::trims": "pass",
        "src/names.rs::tests::fails": "fail",
        "src/names.rs::tests::rejects": "pass",
        "src/names.rs::tests::later": "skip",
        "tests/crash.rs::leaves": "fail",
        "src/lib.rs::names::doctest": "pass",
        "src/lib.rs::names::doctest[2]": "fail",
    }
    failure = bench.failure("cargo", "src/names.rs::tests::fails")
    assert failure == (4, "assertion `left == right` failed left: 1 right: 2")

    bench.cut_log_at("test result:")
    with pytest.raises(Unreadable, match="ends before"):
        bench.read("cargo")


def test_a_workspace_and_then_a_test_that_does_not_compile(bench):
    bench.write({"Cargo.toml": '[workspace]\nmembers = ["api", "my-core"]\nresolver = "2"'})
    for name in ("api", "my-core"):
        bench.write({f"{name}/Cargo.toml": manifest(name), f"{name}/src/lib.rs": "#[test] fn works() {}"})
    bench.run(f"{CARGO} --lib --color always -- --nocapture")
    assert bench.outcomes("cargo") == {"api/src/lib.rs::works": "pass", "my-core/src/lib.rs::works": "pass"}

    bench.write({"api/tests/new.rs": "#[test] fn works() { api::absent() }"})
    bench.run(CARGO)
    assert bench.outcomes("cargo") == {"api/tests/new.rs": "unloaded"}


def test_verbose_output_gives_the_same_ids(bench):
    works = "#[test] fn works() {}"
    bench.write(
        {
            "Cargo.toml": '[workspace]\nmembers = ["api", "my-core"]\nresolver = "2"',
            "api/Cargo.toml": manifest("api") + '\ndescription = "Two\\nlines"\n[lib]\nname = "web"\npath = "web.rs"',
            "api/web.rs": works,
            "api/tests/all-in.rs": works,
            "my-core/Cargo.toml": manifest("my-core"),
            "my-core/src/lib.rs": "/// ```\n/// ```\npub mod names;\n" + works,
            "my-core/src/names.rs": works,
            "my-core/src/main.rs": "fn main() {}\n" + works,
            "my-core/tests/all-in/main.rs": "#[test] fn works() { panic!() }",
        }
    )
    seen = []
    for option in ("--verbose", "", "-vv"):  # only the first compiles
        bench.run(f"{CARGO} {option}")
        seen.append(bench.outcomes("cargo"))
    assert seen[0] == seen[1] == seen[2]
    assert len(seen[0]) == 7


def test_tests_under_no_heading_are_not_dropped(bench):
    batch = "running 1 test\ntest works ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored;\n"
    bench.log.write_text(f"{batch}   Doc-tests shop\n{batch}")
    with pytest.raises(Unreadable, match="names no tests"):
        bench.read("cargo")
