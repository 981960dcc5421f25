"""Parse, validate and merge OpenSpec: pure functions on text."""
