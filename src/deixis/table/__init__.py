"""What can be called: tools, schemas and inventory."""
