"""Tables, linear functions and networks, which hold a method's estimates."""
