"""The dependency installs that cl understands: it knows what they read, so what they made can be kept."""

Reads = list[object]  # all that decides what a step makes: digests of files, and facts such as that a file exists


class BuildsFromSource(Exception):
    """The install also builds or copies the project's own code, so it may read any file."""
