"""First tours, candidate edges and local search."""
