"""Take a high number from an unknown source, without waiting too long (Atiya, Parlos & Ingber, 2003)."""
