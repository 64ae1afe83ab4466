(package_header (_) @package)
(function_declaration
  [(user_type (identifier) @owner) (nullable_type (user_type (identifier) @owner))] . name: (_) @name
  (function_value_parameters) . [(user_type) (nullable_type)]? @type (function_body)? @body) @function
(function_declaration
  name: (_) @name (function_value_parameters) . [(user_type) (nullable_type)] @type (function_body)? @body) @function
(function_declaration name: (_) @name (function_body)? @body) @function
(property_declaration
  [(user_type (identifier) @owner) (nullable_type (user_type (identifier) @owner))]?
  (variable_declaration (identifier) @name @getter [(user_type) (nullable_type)]? @type) (getter (function_body) @body)) @function
(secondary_constructor "constructor" @name (block)? @body) @constructor
(class_declaration "interface" name: (_) @name (class_body)? @body) @interface
(class_declaration name: (_) @name [(class_body) (enum_class_body)]? @body) @class
(object_declaration name: (_) @name (class_body)? @body) @object
(type_alias (identifier) @name (user_type) @type) @alias
(delegation_specifier [(user_type) @base (constructor_invocation (user_type) @base)])
(type_parameter (identifier) @name (user_type)? @type) @generic
(annotation) @decorator
[(lambda_literal) (anonymous_function) (function_type)] @closure
(lambda_literal) @implicit @wildcard
[(block) (for_statement) (object_literal) (if_expression) (when_entry)] @block

(parameter . (identifier) @name . (_) @type) @parameter
((parameter_modifiers) @variadic @parameter (#match? @variadic "vararg"))
(class_parameter (identifier) @name . [(user_type) (nullable_type)] @type) @bind
(lambda_parameters (variable_declaration (identifier) @name (user_type)? @type) @parameter)
(property_declaration (variable_declaration (identifier) @name [(user_type) (nullable_type)] @type)) @bind
(property_declaration (variable_declaration (identifier) @name) [(expression) (property_delegate)]? @value) @bind
(for_statement (variable_declaration (identifier) @name) . (_) @each) @bind
(class_declaration name: (_) @type (enum_class_body (enum_entry (identifier) @name) @bind))
(catch_block (identifier) @name . (user_type) @type @bind)
; Smart casts.
(if_expression condition: (is_expression left: (identifier) @name "is" right: (_) @type) @bind)
(when_expression (when_subject (identifier) @name) (when_entry . condition: (type_test "is" (_) @type) @bind . "->"))
(function_body [(call_expression) (navigation_expression) (this_expression)] @return)

(call_expression . [(identifier) (navigation_expression)] @callee) @call
(infix_expression . (_) @receiver . (identifier) @callee) @call
(callable_reference (identifier) @callee .) @reference
(navigation_expression "::") @reference
(navigation_expression) @read
(navigation_expression . (identifier) @read)
(value_argument (identifier) @read .)
(binary_expression (identifier) @read)
(unary_expression (identifier) @read)
(if_expression (identifier) @read)
(return_expression (identifier) @read)
(function_body (identifier) @read)
(interpolation (identifier) @read)
(property_declaration (identifier) @read)

(import (qualified_identifier)) @paths
