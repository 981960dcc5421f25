"""Django's own runner."""

import os
import sys

import pytest

from changeloop.proof import reports
from changeloop.proof.reports import django

from support import write

TEST = "python manage.py test --noinput --testrunner changeloop_django.Runner"
SHOP = {
    "manage.py": """\
import os
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
if __name__ == "__main__":
    execute_from_command_line()
""",
    "shop/__init__.py": "",
    "shop/settings.py": 'TEST_RUNNER = "shop.runner.Own"\n',
    "shop/runner.py": """\
from django.conf import settings
from django.test.runner import DiscoverRunner
class Own(DiscoverRunner):
    def setup_test_environment(self):
        super().setup_test_environment()
        settings.TILL = "open"
""",
    "shop/tests.py": """\
from django.conf import settings
from django.test import SimpleTestCase
class Till(SimpleTestCase):
    def test_is_open(self):
        self.assertEqual(settings.TILL, "open")
""",
}
KINDS = {
    "shop/cart/__init__.py": "",
    "shop/cart/tests.py": """
        import unittest
        class Cart(unittest.TestCase):
            def test_adds(self):
                "A docstring"
                self.assertEqual(1 + 1, 3)
            def test_sizes(self):
                for size in (1, 2, 1):
                    with self.subTest(size):
                        self.assertEqual(size, 1)
            def test_colours(self):
                with self.subTest("red"):
                    print("FAIL")
            @unittest.skip("later")
            def test_later(self): pass
            @unittest.expectedFailure
            def test_known(self): self.fail()
            @unittest.expectedFailure
            def test_lucky(self): pass
        class Closed(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no key")
            def test_door(self): pass
    """,
    "shop/test_new.py": "from shop import missing\n",
    "shop/test_typo.py": "def (\n",
    "shop/test_windows.py": "import unittest\nraise unittest.SkipTest('not here')\n",
    "shop/broken/__init__.py": "1 / 0\n",
    "shop/broken/test_a.py": "",
}
OUTCOMES = {
    "shop/tests.py::Till::test_is_open": "pass",
    "shop/cart/tests.py::Cart::test_adds": "fail",
    "shop/cart/tests.py::Cart::test_sizes": "fail",
    "shop/cart/tests.py::Cart::test_colours": "pass",
    "shop/cart/tests.py::Cart::test_later": "skip",
    "shop/cart/tests.py::Cart::test_known": "skip",
    "shop/cart/tests.py::Cart::test_lucky": "fail",
    "shop/cart/tests.py::Closed::test_door": "fail",
    "shop/test_new.py": "unloaded",
    "shop/test_typo.py": "unloaded",
    "shop/test_windows.py": "skip",
    "shop/broken/test_a.py": "unloaded",
}


@pytest.fixture
def shop(bench, tmp_path, monkeypatch):
    env = {}
    django.offer_runner(tmp_path / "python", env)
    monkeypatch.setenv("PYTHONPATH", env["PYTHONPATH"])
    bench.write(SHOP)
    return bench


def test_each_outcome_is_read_under_the_projects_own_runner(shop):
    shop.write(KINDS)
    shop.run(f"{TEST} --failfast")
    assert shop.outcomes("django") == OUTCOMES
    assert "shop/tests.py" in shop.read("django").durations
    assert shop.failure("django", "shop/cart/tests.py::Cart::test_adds") == (5, "AssertionError: 2 != 3")
    line, message = shop.failure("django", "shop/test_new.py")
    assert (line, message.partition(" (")[0]) == (1, "ImportError: cannot import name 'missing' from 'shop'")


def test_files_give_their_own_tests_and_no_others(shop):
    shop.write(KINDS | {"shop/prices.json": "{}"})
    files = ("shop/tests.py", "shop/test_typo.py", "shop/broken/test_a.py", "shop/prices.json", "shop/__init__.py")
    shop.run(f"{TEST} {' '.join(files)}")
    assert shop.outcomes("django") == {test: each for test, each in OUTCOMES.items() if test.startswith(files)}


def test_a_parallel_run_is_read(shop):
    shop.write({"shop/test_again.py": SHOP["shop/tests.py"]})
    shop.run(f"{TEST} --parallel 2")
    assert list(shop.outcomes("django").values()) == ["pass", "pass"]


def test_an_interrupted_run_decides_nothing(shop):
    stop = "    def test_stops(self):\n        import signal; signal.raise_signal(signal.SIGINT)\n"
    shop.write({"shop/tests.py": SHOP["shop/tests.py"] + stop})
    shop.run(TEST)
    with pytest.raises(reports.Unreadable):
        shop.read("django")


def test_what_init_writes_proves_a_fix(empty, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}")
    empty.git("init", "-q", "-b", "main")
    empty.commit({f"site/{path}": text for path, text in SHOP.items()} | {"site/shop/prices.py": "VAT = 0\n"})
    empty.cl("init")
    checks = empty.read("changeloop.yaml").partition("\nchecks:")[2].replace(". .venv/bin/activate && ", "")
    write(empty.root, {"changeloop.yaml": f"version: 1\nchecks:{checks}"})  # there is no registry to install from
    empty.cl("init", "--commit")
    test = "    def test_vat(self):\n        from shop.prices import VAT\n        self.assertEqual(VAT, 20)\n"
    files = {"site/shop/prices.py": "VAT = 20\n", "site/shop/tests.py": SHOP["shop/tests.py"] + test}
    empty.change("vat", files, [{"id": "vat", "says": "It is 20", "check": "unit", "tests": ["Till.test_vat"]}])
    assert "run_tests" in checks
    assert empty.cl("prove", "vat").claim("vat")["on_base"] == "red"
