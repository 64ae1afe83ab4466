"""Finding damage in the stores, and the way out of it."""
