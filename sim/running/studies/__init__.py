"""Studies that choose which designs to simulate: the search for the best, and which inputs matter."""
