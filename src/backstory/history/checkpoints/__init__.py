"""The sessions that teammates have published in a repository with Entire."""
