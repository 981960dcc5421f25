"""Setting a repository up, checking it and tidying it."""
