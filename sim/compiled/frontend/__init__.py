"""Find the source of a function, and reduce its syntax to a few forms."""
