; Read before c.scm, which C++ shares.
(function_definition type: (_)? @type declarator: (reference_declarator (function_declarator declarator: (_) @name))) @function
(field_declaration type: (_) @type declarator: [
  (function_declarator declarator: (field_identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (field_identifier) @name))
  (reference_declarator (function_declarator declarator: (field_identifier) @name))]) @function
(field_declaration_list (declaration declarator: (function_declarator declarator: (_) @name)) @function)
(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @namespace
(type_definition type: [(template_type) (qualified_identifier)] @type declarator: (type_identifier) @name) @alias
(alias_declaration name: (_) @name type: (_) @type) @alias
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(lambda_expression) @closure
[(for_range_loop) (if_statement) (while_statement)] @block

(optional_parameter_declaration type: (_) @type declarator: (_)? @name) @parameter
(variadic_parameter_declaration) @variadic @parameter
(parameter_list "..." @variadic @parameter)
(for_range_loop type: (_) @type declarator: (_) @pattern right: (_) @entries @destructure)
(init_declarator
  declarator: [(structured_binding_declarator) (reference_declarator (structured_binding_declarator))] @pattern
  value: (_) @value) @destructure
(condition_clause value: (declaration type: (_) @type declarator: (_) @name value: (_) @value) @bind)
(declaration type: (_) @type declarator: (reference_declarator (identifier)) @name @bind)
; In a function, `Parser parser(input);` makes a variable, though it reads as a prototype.
(compound_statement (declaration
  type: [(type_identifier) (qualified_identifier) (template_type)] @type
  declarator: (function_declarator declarator: (identifier) @name)) @bind)
(for_statement initializer: (declaration type: (_) @type declarator: (function_declarator declarator: (identifier) @name)) @bind)

(new_expression type: (_) @callee) @call
(declaration type: (_) @callee declarator: (init_declarator value: (argument_list)) @call)
(pointer_expression operator: "&" argument: (qualified_identifier) @reference)
(argument_list (qualified_identifier) @reference)
(initializer_list (qualified_identifier) @reference)

(namespace_alias_definition) @paths
(using_declaration "namespace" @wildcard) @paths
(using_declaration "using" . (qualified_identifier)) @paths
