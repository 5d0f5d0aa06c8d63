"""Stand-ins for the environment, its events and its resources."""
