(function_declaration name: (_) @name return_type: (type_annotation (_) @type)) @function
(function_signature name: (_) @name return_type: (type_annotation (_) @type)?) @function
(method_definition name: (property_identifier) @name return_type: (type_annotation (_) @type)) @function
(method_signature name: (property_identifier) @name return_type: (type_annotation (_) @type)?) @function
(abstract_method_signature name: (property_identifier) @name return_type: (type_annotation (_) @type)?) @function
(variable_declarator
  name: (identifier) @name
  value: (arrow_function return_type: (type_annotation (_) @type) body: (_) @body)) @function
(public_field_definition
  name: (_) @name
  value: (arrow_function return_type: (type_annotation (_) @type)? body: (_) @body)) @function
(public_field_definition name: (_) @name value: (object [(method_definition) (pair value: (arrow_function))]) @body) @object
(abstract_class_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name value: (object_type) @body) @interface
(type_alias_declaration name: (_) @name value: (_) @type) @alias
(internal_module name: (identifier) @name) @namespace
[(object_type) (function_type)] @block

(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(type_parameter name: (_) @name constraint: (constraint (_) @type)?) @generic

(required_parameter pattern: (identifier) @name type: (type_annotation (_) @type)? value: (_)? @value) @parameter
(optional_parameter pattern: (identifier) @name type: (type_annotation (_) @type)?) @parameter
(required_parameter pattern: (rest_pattern (identifier) @name) type: (type_annotation (_) @type)?) @parameter
(required_parameter pattern: (array_pattern) @names) @parameter
(required_parameter
  pattern: (object_pattern [
    (shorthand_property_identifier_pattern) @name @member
    (object_assignment_pattern left: (shorthand_property_identifier_pattern) @name @member)
    (pair_pattern key: (_) @member value: (identifier) @name)] @parameter)
  type: (type_annotation (_) @type)?)
(required_parameter
  [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (type_annotation (_) @type)) @attribute
(public_field_definition name: (_) @name type: (type_annotation (_) @type)? value: (_)? @value) @bind
(property_signature name: (_) @name type: (type_annotation (_) @type)) @bind
(variable_declarator
  name: (identifier) @name
  type: (type_annotation (_) @type)
  value: [
    (call_expression) (new_expression) (identifier) (member_expression) (subscript_expression) (array) (await_expression)
    (ternary_expression) (binary_expression) (non_null_expression) (as_expression) (this) (null) (undefined)]) @bind
(variable_declarator name: (identifier) @name type: (type_annotation (_) @type) !value) @bind
