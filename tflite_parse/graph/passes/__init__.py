"""One module a pass. Each changes a draft in place, and keeps its meaning."""
