"""What programs do with their arguments. Each function notes a program's effects and returns what it would print."""
