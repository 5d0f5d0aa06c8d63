"""An engineer's figures, tables and plots, and the folders that keep them."""
