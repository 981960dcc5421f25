"""Workspaces: several packages in one repository, which one tool manages together."""
