"""Setting a repository up, examining it and tidying it."""
