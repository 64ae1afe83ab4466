(function_definition type: (_)? @type declarator: [
  (function_declarator declarator: (_) @name)
  (pointer_declarator declarator: (function_declarator declarator: (_) @name))
  (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (_) @name)))]) @function
(preproc_function_def name: (_) @name value: (_)? @body) @macro
(struct_specifier name: (_) @name body: (_)) @class
(union_specifier name: (_) @name body: (_)) @class
(enum_specifier name: (_) @name body: (_)) @class
(type_definition type: (_ !name body: (_) @body) declarator: (type_identifier) @name) @class
(type_definition type: (_ name: (_) @type) declarator: (type_identifier) @name) @alias
(type_definition type: [(type_identifier) (primitive_type)] @type declarator: (type_identifier) @name) @alias
[(compound_statement) (for_statement)] @block
; A prototype's parameters are in nobody's scope.
(declaration declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))]) @closure
(type_definition declarator: (function_declarator parameters: (_) @closure))
(function_declarator declarator: (parenthesized_declarator) parameters: (_) @closure)

(parameter_declaration type: (_) @type declarator: (_)? @name) @parameter
(declaration type: (_) @type declarator: (init_declarator declarator: (_) @name value: (_) @value) @bind)
(declaration type: (_) @type declarator: [(identifier) (array_declarator) (pointer_declarator declarator: (identifier))] @name @bind)
(field_declaration type: (_) @type declarator: (_) @name) @bind
(preproc_def name: (_) @name value: (_)) @bind

(call_expression function: (_) @callee) @call
(argument_list (identifier) @reference)
(initializer_list (identifier) @reference)
(initializer_pair value: (identifier) @reference)
(init_declarator value: (identifier) @reference)
(assignment_expression right: (identifier) @reference)
(cast_expression value: (identifier) @reference)
(conditional_expression (identifier) @reference)
(return_statement (identifier) @reference)
(pointer_expression operator: "&" argument: (identifier) @reference)
