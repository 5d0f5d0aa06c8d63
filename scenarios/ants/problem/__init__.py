"""Travelling-salesman problems: reading, generating and measuring them."""
