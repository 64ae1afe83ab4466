(file_scoped_namespace_declaration name: (_) @package)
(namespace_declaration name: (_) @name) @namespace
(extension_declaration (receiver_parameter type: (_) @owner) (extension_body [
  (method_declaration returns: (_) @type name: (_) @name)
  (property_declaration type: (_) @type name: (_) @name @getter)] @function))
(method_declaration returns: (_) @type name: (_) @name) @function
(local_function_statement type: (_) @type name: (_) @name) @function
(constructor_declaration name: (_) @name) @constructor
(property_declaration type: (_) @type name: (_) @name @getter value: (arrow_expression_clause) @body) @function
(property_declaration
  type: (_) @type name: (_) @name @getter accessors: (accessor_list (accessor_declaration body: (_))) @body) @function
(class_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(base_list [(identifier) (qualified_name) (generic_name)] @base)
(type_parameter name: (_) @name) @generic
(type_parameter_constraints_clause . (identifier) @name (type_parameter_constraint type: (_) @type)) @generic
(attribute_list) @decorator
[(lambda_expression) (delegate_declaration) (indexer_declaration) (operator_declaration)] @closure
[(extension_declaration) (block) (foreach_statement) (for_statement)] @block

(parameter type: (_)? @type name: (_) @name) @parameter
(parameter_list type: (array_type type: (_) @type) name: (_) @name @variadic @parameter)
(implicit_parameter) @name @parameter
(variable_declaration type: (_) @type (variable_declarator name: (_) @name (expression)? @value) @bind)
(property_declaration type: (_) @type name: (_) @name) @bind
(foreach_statement type: (_) @type left: (identifier) @name right: (_) @each) @bind
(enum_declaration name: (_) @type body: (_ (enum_member_declaration name: (_) @name) @bind))
(catch_declaration type: (_) @type name: (_) @name) @bind
(receiver_parameter type: (_) @type name: (_) @name) @bind
(declaration_pattern type: (_) @type name: (_) @name) @bind
(declaration_expression type: (_) @type name: (_) @name) @bind

(invocation_expression function: (_) @callee) @call
(object_creation_expression type: (_) @callee) @call
[(member_access_expression) (member_binding_expression)] @reference
(member_access_expression expression: (identifier) @read)
(argument (identifier) @reference .)
(assignment_expression right: (identifier) @reference)
(variable_declarator "=" (identifier) @reference)
(arrow_expression_clause (identifier) @reference)
(return_statement (identifier) @reference)
(binary_expression (identifier) @read)
(prefix_unary_expression (identifier) @read)
(conditional_expression (identifier) @read)
(conditional_access_expression condition: (identifier) @read)
(if_statement condition: (identifier) @read)
(foreach_statement right: (identifier) @read)
(interpolation (identifier) @read)

(using_directive name: (_)) @paths
(using_directive "global"? @global !name) @wildcard @paths
