"""What a name means, and so what a call reaches. There is one resolver, which each `Language` parameterises.

It is built in layers, and each uses only those listed before it.

| Module | Answers |
|---|---|
| `values` | What can an expression be? |
| `context` | What do all layers share? The index, the memo and `evaluate`. |
| `declarations` | What does a variable hold, and what does a function take and return? |
| `classes` | What are a class's parts, ancestors and members? |
| `members` | What is `holder.name`, for a module, a namespace or a class? |
| `names` | What does a bare name mean at this place? |
| `types` | What is an instance of a type as it is written, and what are its elements? |
| `overloads`, `duck_typing`, `extensions`, `calls` | What does a call reach, and what does it give? |
| `resolver` | What is an expression? |

`reverse` asks from the other end: under which names is a definition known, and which classes extend it?

Meaning is recursive: a variable holds a call's result, whose receiver is another variable. A layer that meets such an
expression hands it to `Context.evaluate`, which is the only way back up. To add a kind of expression, give it a marker
in `syntax/facts.py` and a branch in `Resolver`.
"""
