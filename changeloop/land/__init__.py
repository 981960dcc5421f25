"""Candidates, publishing, recovery and the queue."""
