"""Pages and figures for people: HTML, Markdown and metrics."""
