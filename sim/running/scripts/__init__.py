"""Other people's SimPy programs, run unchanged and sooner. Little is imported here, since they wait for it."""
