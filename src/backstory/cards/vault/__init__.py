"""Cards as files: an Obsidian vault, or JSON Lines."""
