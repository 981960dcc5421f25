# Copy to .github/workflows/. It judges any pull request, with or without a change.
# changeloop is not on PyPI. Set the repository variable CHANGELOOP to the path or the git address of a clone,
# such as git+https://HOST/changeloop@COMMIT, and never to the bare name.
name: changeloop

on: pull_request

permissions:
  contents: read

jobs:
  prove:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Install the tools that `setup` and the checks need here, too.
      - name: Install changeloop
        env:
          CHANGELOOP: ${{ vars.CHANGELOOP }}
        run: pip install "$CHANGELOOP"
      - name: Prove
        run: cl prove --base "origin/$GITHUB_BASE_REF" --markdown >> "$GITHUB_STEP_SUMMARY"
