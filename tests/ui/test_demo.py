from support import write


def test_the_demo_leaves_changes_whose_proofs_hold_for_the_user(empty):
    write(empty.root, {"taken/file": "Mine."})
    assert empty.cl("demo", "--keep", "taken", expect=2).error == "usage"
    shop = empty.cl("demo", "--keep", "demo")["project"]
    changes = {each["change"]: each for each in empty.cl("status", cwd=shop)["changes"]}
    assert {name: (each["state"], each["next"]["owner"]) for name, each in changes.items()} == {
        "search-any-case": ("proven", "human"),
        "free-shipping": ("building", "human"),
        "round-totals": ("proven", "human"),
        "show-cents": ("proven", "human"),
        "no-overselling": ("building", "agent"),
    }
    assert changes["show-cents"]["parent"] == "round-totals"
    assert empty.cl("status", "trim-names", cwd=shop)["state"] == "archived"
