def test_is_accessible(page):
    page.add_script_tag(path="node_modules/axe-core/axe.min.js")
    violations = page.evaluate("axe.run()")["violations"]
    assert [f"{found['id']}: {found['help']}" for found in violations] == []
