"""What a command would touch, and the policy on it."""
