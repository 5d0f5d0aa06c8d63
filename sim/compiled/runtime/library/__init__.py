"""Stand-ins for the modules of the standard library."""
