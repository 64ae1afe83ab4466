; A capitalised element is a call of its component.
((jsx_opening_element name: (_) @callee) @call (#match? @callee "^[A-Z]|[.]"))
((jsx_self_closing_element name: (_) @callee) @call (#match? @callee "^[A-Z]|[.]"))
(jsx_expression [(identifier) (member_expression)] @reference)
