version: 1
sandboxes: sandboxes

setup:
  run: uv sync --frozen && bash .ci/tools
  inputs: [/.ci/tools, /tests/tools/package.json]
  keep: [.mypy_cache, /.tools/go-cache/]

tests: [/tests/]

checks:
  lint:
    run: uv run --no-sync ruff check . && uv run --no-sync ruff format --check .
    inputs: ["*.py", /pyproject.toml]
    fix: Run `uv run ruff check --fix .` and `uv run ruff format .`.
  types:
    run: uv run --no-sync mypy && uv run --no-sync lint-imports
    inputs: [changeloop/**, /pyproject.toml]
  unit:
    run: uv run --no-sync pytest -q --ignore tests/manual --junitxml="$CL_REPORT"
    run_tests: uv run --no-sync pytest -q --junitxml="$CL_REPORT" {files}
    report: junit
    inputs: [changeloop/**, tests/**, "!/tests/manual/", examples/**, benchmarks/**, docs/recipes.md, docs/extending.md]
    needs: [lint, types]
    exclusive: cores
  manual:
    run: uv run --no-sync pytest -q tests/manual --junitxml="$CL_REPORT"
    report: junit
    fix: After changing a command or a setting, run `uv run python scripts/generate.py`.

acceptance: {low: none, medium: none, high: none}
land: {strategy: merge}
