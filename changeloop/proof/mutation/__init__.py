"""Trying the tests on code that was broken on purpose: the engine of `mutants` and `untested-hunks`."""
