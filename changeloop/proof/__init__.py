"""Keys, the runner, receipts, report readers and verdicts."""
