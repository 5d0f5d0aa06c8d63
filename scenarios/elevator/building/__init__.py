"""Buildings, their cars and their files."""
