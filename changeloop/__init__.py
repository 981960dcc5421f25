"""Proof before merge for changes that AI coding agents write."""

__version__ = "0.1.0"
