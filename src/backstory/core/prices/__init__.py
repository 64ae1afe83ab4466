"""What models charge: the price list, and the user's own prices."""
