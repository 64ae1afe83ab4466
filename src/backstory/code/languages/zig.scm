(function_declaration name: (identifier) @name) @function
(variable_declaration . (identifier) @name [(struct_declaration) (enum_declaration) (union_declaration)] @body) @class
(parameter name: (identifier) @name) @parameter
(call_expression function: (_) @callee) @call
