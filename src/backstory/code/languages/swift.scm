(function_declaration "func" . name: (_) @name "->" . (_) @type) @function
(function_declaration "func" . name: (_) @name) @function
(protocol_function_declaration "func" . name: (_) @name "->" . (_) @type) @function
(protocol_function_declaration "func" . name: (_) @name) @function
(property_declaration
  name: (pattern (simple_identifier) @name @getter) (type_annotation (_) @type) computed_value: (_) @body) @function
(init_declaration "init" @name) @constructor
(class_declaration "extension" name: (_) @name @type) @extension
(class_declaration name: (type_identifier) @name) @class
(protocol_declaration name: (_) @name) @interface
(typealias_declaration (type_identifier) @name (user_type) @type) @alias
(inheritance_specifier inherits_from: (_) @base)
(type_parameter . (type_identifier) @name (user_type)? @type) @generic
(attribute) @decorator
[(lambda_literal) (subscript_declaration)] @closure
[(if_statement) (for_statement) (computed_property)] @block

(parameter name: (simple_identifier) @name ":" . (_) @type "..."? @variadic) @parameter
(lambda_parameter name: (simple_identifier) @name) @parameter
(property_declaration name: (pattern (simple_identifier) @name) (type_annotation (_) @type)) @bind
(property_declaration name: (pattern (simple_identifier) @name) value: (_) @value) @bind
(protocol_property_declaration name: (pattern (simple_identifier) @name) (type_annotation (_) @type)) @bind
(guard_statement bound_identifier: (_) @name . "=" . (_) @value @bind)
(if_statement bound_identifier: (_) @name . "=" . (_) @value @bind)
(for_statement item: (pattern (simple_identifier) @name) collection: (_) @each) @bind

(call_expression . (_) @callee (call_suffix)) @call
(constructor_expression . (_) @callee) @call
(value_argument value: [(simple_identifier) (navigation_expression)] @reference)
(navigation_expression) @read
(navigation_expression target: (simple_identifier) @read)
