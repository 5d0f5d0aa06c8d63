"""Write one block as typed instructions. Each class here adds a part of the language to the one before it."""
