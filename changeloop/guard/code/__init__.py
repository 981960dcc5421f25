"""Code in other languages that a command carries: which files it touches and which commands it runs."""
