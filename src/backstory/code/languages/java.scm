(package_declaration [(identifier) (scoped_identifier)] @package)
(method_declaration type: (_) @type name: (_) @name) @function
(annotation_type_element_declaration type: (_) @type name: (_) @name) @function
(constructor_declaration name: (_) @name) @constructor
(class_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
(type_parameter (type_identifier) @name (type_bound . (_) @type)?) @generic
[(annotation) (marker_annotation)] @decorator
(lambda_expression) @closure
[(block) (for_statement) (enhanced_for_statement) (catch_clause)] @block
(object_creation_expression type: (_) @type (class_body) @anonymous)
(enum_constant body: (_) @block)

(formal_parameter type: (_) @type name: (_) @name dimensions: (_)? @array) @parameter
(spread_parameter
  [(type_identifier) (generic_type) (array_type) (scoped_type_identifier) (integral_type) (floating_point_type) (boolean_type)] @type
  (variable_declarator name: (_) @name)) @variadic @parameter
(lambda_expression parameters: (identifier) @name @parameter)
(inferred_parameters (identifier) @name @parameter)
(catch_formal_parameter (catch_type . (_) @type) name: (_) @name) @bind
(local_variable_declaration type: (_) @type declarator: (_ name: (_) @name dimensions: (_)? @array value: (_)? @value) @bind)
(field_declaration type: (_) @type declarator: (_ name: (_) @name dimensions: (_)? @array) @bind)
(constant_declaration type: (_) @type declarator: (_ name: (_) @name) @bind)
(resource type: (_) @type name: (_) @name value: (_) @value) @bind
(enhanced_for_statement type: (_) @type name: (_) @name value: (_) @each) @bind
(instanceof_expression right: (_) @type name: (_) @name) @bind
(enum_declaration name: (_) @type body: (_ (enum_constant name: (_) @name) @bind))

(method_invocation object: (_)? @receiver name: (_) @callee) @call
(object_creation_expression type: (_) @callee) @call
(explicit_constructor_invocation constructor: (_) @callee) @call
(method_reference . (_) @receiver (identifier) @callee .) @reference

(import_declaration) @paths
