"""The ties between cards and the code that they are about."""
