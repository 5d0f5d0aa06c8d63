"""What a controller sees of the board that a placement would leave."""
