"""Which cheats `cl prove` catches, and which honest changes it blocks."""
