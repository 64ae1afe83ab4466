(program (identifier) @callee @call)
