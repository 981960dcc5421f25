"""Finding code that is written to pass its tests, and not to work. It reads syntax trees, and runs nothing."""
