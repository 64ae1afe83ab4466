"""What an agent is reminded of in mid-session: on a prompt, and when it edits a file."""
