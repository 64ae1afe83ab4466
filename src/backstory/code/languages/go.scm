(package_clause (_) @package)
(function_declaration name: (_) @name result: (_)? @type) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @owner
    (pointer_type (type_identifier) @owner)
    (generic_type type: (_) @owner)
    (pointer_type (generic_type type: (_) @owner))]))
  name: (_) @name
  result: (_)? @type) @function
(method_elem name: (_) @name result: (_)? @type) @function
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name type: [(slice_type) (map_type)] @type) @class
(type_spec name: (_) @name) @class
(type_alias name: (_) @name type: (_) @type) @alias
(field_declaration !name type: (_) @base)
(interface_type (type_elem (_) @base))
(type_parameter_declaration name: (_) @name type: (_) @type) @generic
[(func_literal) (function_type)] @closure
[(struct_type) (interface_type) (block) (if_statement) (for_statement) (type_case) (expression_case)] @block

(parameter_declaration name: (_) @name type: (_) @type) @parameter
(variadic_parameter_declaration name: (_) @name type: (_) @type) @variadic @parameter
(field_declaration name: (_) @name type: (_) @type) @bind
; An embedded type is also a field of that name.
(field_declaration !name type: [(type_identifier) @name (qualified_type name: (_) @name)] @type) @bind
((short_var_declaration
  left: (_) @names
  right: (expression_list . (call_expression function: (identifier) @_f arguments: (argument_list . (_) @type)) .)) @bind
  (#any-of? @_f "new" "make"))
(short_var_declaration left: (_) @names right: (expression_list . (_) @value .)) @bind
(short_var_declaration left: (_) @names right: (expression_list (_) (_))) @bind
(var_spec . name: (_) . name: (_) !type value: (expression_list . (_) @value .)) @names @bind
(var_spec name: (_) @name type: (_)? @type value: (_)? @value) @bind
(const_spec name: (_) @name type: (_)? @type value: (_)) @bind
(const_spec name: (_) @name !value) @repeats @bind
(range_clause left: (expression_list . (identifier) @name) right: (_) @each @unknown) @bind
(type_switch_statement alias: (_) @names value: (_) @each @unknown) @bind
(type_switch_statement alias: (_) @names (type_case "case" . type: (_) @type @bind . ":"))
(range_clause left: (expression_list (_) . (identifier) @name) right: (_) @each) @bind

(call_expression function: (_) @callee) @call
(argument_list [(identifier) (selector_expression)] @reference)
(keyed_element value: (literal_element [(identifier) (selector_expression)] @reference))
(literal_value (literal_element [(identifier) (selector_expression)] @reference))
(assignment_statement right: (expression_list [(identifier) (selector_expression)] @reference))
(short_var_declaration right: (expression_list [(identifier) (selector_expression)] @reference))
(var_spec value: (expression_list [(identifier) (selector_expression)] @reference))
(return_statement (expression_list [(identifier) (selector_expression)] @reference))

(import_spec !name path: (_) @module) @import
(import_spec name: (package_identifier) @as path: (_) @module) @import
(import_spec name: (dot) @wildcard path: (_) @module) @import
