"""Carrying a session over into any agent: `backstory resume`."""
