import os

import pytest

from changeloop.guard.situation import Sandbox, Situation


@pytest.fixture
def situation(tmp_path):
    """An agent in the sandbox of an open change. Like many a CI job, it is all below the temporary folder."""
    base = os.path.realpath(tmp_path)
    sandbox = f"{base}/work/shop.sandboxes/round"
    for folder in (f"{sandbox}/src", f"{base}/work/shop/.git", f"{base}/work/shop/receipts", f"{base}/tmp"):
        os.makedirs(folder)
    with open(f"{sandbox}/.git", "w") as link:
        link.write("gitdir: elsewhere\n")
    return Situation(
        folder=sandbox,
        home=f"{base}/work",
        temporary=(f"{base}/tmp", os.path.realpath("/tmp")),
        checkout=f"{base}/work/shop",
        state=(f"{base}/work/shop/.git", f"{base}/work/.local/state/changeloop"),
        receipts=f"{base}/work/shop/receipts",
        sandboxes=f"{base}/work/shop.sandboxes",
        own=Sandbox("round", sandbox),
        has_open_changes=True,
        target="main",
    )
