"""Copy a model's objects into the compiled heap, and out again."""
