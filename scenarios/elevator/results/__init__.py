"""An engineer's figures and tables, from the tallies and the log."""
