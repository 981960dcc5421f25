"""A change's life cycle, risk, decisions, state and next step."""
