"""Who arrives, when, and where they are going."""
