"""A session cut into its pieces of work, with no model: what each was for, what came of it, and what is open."""
