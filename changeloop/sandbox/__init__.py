"""Worktrees, scratch, setup and snapshots."""
