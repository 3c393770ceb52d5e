"""One module a command; each defines a function of its own name."""
