"""What was rejected, decided or found to be a limit, and the rules that the user laid down."""
