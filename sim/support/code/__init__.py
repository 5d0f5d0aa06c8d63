"""Looking into users' code: whose it is, what it depends on, and its fingerprint."""
