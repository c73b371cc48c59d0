"""Reading exact numbers, text and floats, and finding the relations between them."""
