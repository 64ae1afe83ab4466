(package_clause name: (_) @package)
(function_definition name: (_) @name return_type: (_)? @type) @function
(function_declaration name: (_) @name return_type: (_)? @type) @function
(class_definition name: (_) @name) @class
(enum_definition name: (_) @name) @class
(trait_definition name: (_) @name) @interface
(object_definition name: (_) @name) @object
(package_object name: (_) @name) @namespace
(type_definition name: (_) @name type: (_) @type) @alias
(extends_clause type: (_) @base)
(type_parameters name: (_) @name @generic)
(annotation) @decorator
(lambda_expression) @closure
[(block) (case_clause)] @block

(parameter name: (_) @name type: (repeated_parameter_type type: (_) @type)) @variadic @parameter
((parameter name: (_) @name type: (_) @type) @parameter (#not-match? @type "[*]$"))
(class_parameter name: (_) @name type: (_) @type) @bind
(lambda_expression parameters: (identifier) @name @parameter)
(binding name: (_) @name type: (_)? @type) @parameter
(val_definition pattern: (identifier) @name type: (_)? @type value: (_) @value) @bind
(var_definition pattern: (identifier) @name type: (_)? @type value: (_) @value) @bind
(val_declaration name: (_) @name type: (_) @type) @bind
(typed_pattern pattern: (identifier) @name type: (_) @type) @bind
(function_definition body: [(call_expression) (instance_expression)] @return)

(call_expression function: (_) @callee) @call
(instance_expression . [(type_identifier) (generic_type) (stable_type_identifier)] @callee) @call
(infix_expression left: (_) @receiver operator: (identifier) @callee) @call
; A method without parameters is called by naming it.
(field_expression value: (field_expression) @callee @call)
(block (field_expression) @callee @call)
(indented_block (field_expression) @callee @call)
(arguments (field_expression) @callee @call)
(val_definition value: (field_expression) @callee @call)
(function_definition body: (field_expression) @callee @call)
(arguments (identifier) @reference)

(import_declaration) @paths
