"""A run gets an allow-list and the variables that it declares."""

import pytest


@pytest.mark.parametrize("name", ["LENIENT", "PYTEST_ADDOPTS", "NODE_OPTIONS", "npm_config_script_shell"])
def test_an_undeclared_variable_is_absent_and_named(one_check, verdict, monkeypatch, name):
    monkeypatch.setenv(name, "1")
    monkeypatch.setenv("UNRELATED", "1")
    one_check({"check.sh": f'test -n "${name}"\n'}, run="sh check.sh")
    found = verdict()
    assert found["status"] == "fail"
    assert f"mentions ${name}, which the run was not given" in found["note"]


def test_home_locale_proxies_and_certificates_are_passed(one_check, verdict, monkeypatch):
    for name in ("LC_TIME", "no_proxy", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, "C")
    one_check(run='test "$LC_TIME$no_proxy$SSL_CERT_DIR" = CCC && test -e "$HOME/.gitconfig"')
    assert verdict()["status"] == "pass"


def test_env_is_in_the_key_and_pass_env_is_not(one_check, verdict, monkeypatch):
    monkeypatch.setenv("SHOP_REGION", "north")
    monkeypatch.setenv("TOKEN", "one")
    one_check(run='test -n "$SHOP_REGION" -a -n "$TOKEN"', env=["SHOP_*"], pass_env=["TOKEN"])
    assert verdict()["status"] == "pass"
    monkeypatch.setenv("TOKEN", "two")
    assert verdict()["reused"]
    monkeypatch.delenv("SHOP_REGION")
    assert (verdict()["status"], verdict()["reused"]) == ("fail", False)


def test_the_setup_has_variables_of_its_own(one_check, verdict, monkeypatch):
    for name in ("FLAVOUR", "TOKEN", "OTHER"):
        monkeypatch.setenv(name, "a")
    setup = {"run": 'echo "$FLAVOUR$TOKEN$OTHER" > made.local', "env": ["FLAVOUR"], "pass_env": ["TOKEN"]}
    one_check(setup=setup, run='test "$(cat made.local)$TOKEN" = aa', inputs=["docs/**"])
    assert verdict()["status"] == "pass"
    monkeypatch.setenv("FLAVOUR", "b")
    assert verdict()["status"] == "fail"


def test_a_failed_setup_names_the_variable_that_it_lacks(empty, monkeypatch):
    monkeypatch.setenv("REGISTRY_TOKEN", "a")
    project = empty.start({"docs": empty.docs_check}, setup={"run": 'test -n "$REGISTRY_TOKEN"'})
    assert "mentions $REGISTRY_TOKEN" in project.cl("change", "new", "note", expect=1)["error"]["message"]


def test_uv_copies_packages_so_that_a_check_cannot_edit_its_cache(one_check, verdict, monkeypatch):
    monkeypatch.setenv("UV_LINK_MODE", "hardlink")
    one_check(run='test "$UV_LINK_MODE" = copy', setup={"run": 'test "$UV_LINK_MODE" = copy'})
    assert verdict()["status"] == "pass"
