"""The ants that walk a network."""
