"""What the agents' `carry.py` modules share, for `backstory resume --in`."""
