"""Methods that estimate costs from experience, a file for each."""
