"""What the stages hand to one another: untyped forms, types and layouts, typed instructions, and a printer for them."""
