"""Commands and rendering: the only layer that prints or prompts."""
