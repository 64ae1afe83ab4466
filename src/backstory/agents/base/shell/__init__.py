"""What a shell command writes to files, as far as its own text tells. Nothing is run, and nothing is guessed."""
