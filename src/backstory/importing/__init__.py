"""`backstory import`: chat exports, checkpoints, and the cards of other tools."""
