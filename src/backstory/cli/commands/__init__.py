"""A module for each group of commands. `cli/main.py` lists them, and imports only the one that runs."""
