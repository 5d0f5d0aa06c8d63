"""Networks and the routes that are wanted through them."""
