"""`sojourn elevator`."""
