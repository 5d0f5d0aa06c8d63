"""The results tables of the papers, run again."""
