(function_declaration name: (identifier) @name) @function
(function_declaration name: (dot_index_expression table: (_) @owner field: (_) @name)) @function
(function_declaration name: (method_index_expression table: (_) @owner method: (_) @name)) @function
(assignment_statement
  (variable_list . name: [(identifier) @name (dot_index_expression table: (_) @owner field: (_) @name)] .)
  (expression_list . value: (function_definition body: (_)? @body))) @function
(field name: (identifier) @name @property value: (function_definition body: (_)? @body)) @function
(function_definition) @closure
(parameters name: (identifier) @name @parameter)
(function_call name: (_) @callee) @call
