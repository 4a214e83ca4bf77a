"""The improvement loop. It imports the product, never the reverse."""
