# Copy to .github/workflows/, and make the job a required status check.
# changeloop is not on PyPI. Set the repository variable CHANGELOOP to the path or the git address of a clone,
# such as git+https://HOST/changeloop@COMMIT, and never to the bare name.
name: changeloop

on: pull_request

permissions:
  contents: read

jobs:
  verify:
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
      - name: Verify
        run: cl verify "origin/$GITHUB_BASE_REF..HEAD"
