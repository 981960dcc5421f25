"""For teams: pull requests, verifying in CI, shared receipts and clusters. One user alone needs none of it."""
