"""Destination dispatch: passengers key in their floor, and are told their car at once."""
