"""Is the green real? The runs that compare a change with its base, and what they show."""
