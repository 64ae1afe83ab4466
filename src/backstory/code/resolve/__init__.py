"""What a name means, and so what a call reaches. One resolver, which each language parameterises."""
