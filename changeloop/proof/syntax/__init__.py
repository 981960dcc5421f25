"""Parsers for the project's own code and tests."""
