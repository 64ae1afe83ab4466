(namespace_definition name: (_) @package !body)
(namespace_definition name: (_) @name body: (_)) @namespace
(function_definition name: (_) @name return_type: (_)? @type) @function
(method_declaration name: (_) @name return_type: (_)? @type) @function
(class_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)
(attribute_group) @decorator
[(anonymous_function) (arrow_function) (anonymous_class)] @closure

(simple_parameter type: (_)? @type name: (_) @name) @parameter
(property_promotion_parameter type: (_)? @type name: (_) @name) @parameter
(property_promotion_parameter type: (_)? @type name: (variable_name (name) @name)) @attribute
(property_declaration type: (_)? @type (property_element name: (variable_name (name) @name))) @bind
(enum_declaration name: (_) @type body: (_ (enum_case name: (_) @name) @bind))
(foreach_statement . (_) @each . [(variable_name) @name (pair (variable_name) @name .)]) @bind
(binary_expression left: (variable_name) @name "instanceof" right: [(name) (qualified_name)] @type) @bind
(compound_statement (comment) @pattern @destructure)
((comment) @pattern . (class_declaration name: (_) @destructure))
(assignment_expression left: (variable_name) @name right: (_) @value) @bind
(assignment_expression left: (member_access_expression object: (variable_name) @holder name: (name) @name) right: (_) @value) @attribute
(catch_clause type: (type_list . (_) @type) name: (_) @name @bind)
(return_statement (_) @return)

(function_call_expression function: (_) @callee) @call
(member_call_expression object: (_) @receiver name: (name) @callee) @call
(nullsafe_member_call_expression object: (_) @receiver name: (name) @callee) @call
(scoped_call_expression scope: (_) @receiver name: (name) @callee) @call
(object_creation_expression . [(name) (qualified_name)] @callee) @call
; Callables: `[$this, 'f']`, `[Job::class, 'f']`.
(array_creation_expression
  . (array_element_initializer . [(variable_name) @receiver (class_constant_access_expression . (_) @receiver)] .)
  . (array_element_initializer . [(string . (string_content) @callee .) (encapsed_string . (string_content) @callee .)] .)
  .) @reference

(namespace_use_declaration) @paths
