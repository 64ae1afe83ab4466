(function_definition name: (_) @name return_type: (_)? @type) @function
(class_definition name: (_) @name) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(decorator) @decorator
(lambda) @closure
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @block

(parameters (identifier) @name @parameter)
(parameters [(list_splat_pattern (identifier) @name) (dictionary_splat_pattern (identifier) @name)] @parameter)
(lambda_parameters (identifier) @name @parameter)
(default_parameter name: (_) @name value: (_) @value) @parameter
(typed_parameter . (identifier) @name type: (_) @type) @parameter
(typed_parameter . (list_splat_pattern (identifier) @name) type: (_) @type) @variadic @parameter
(typed_parameter . (dictionary_splat_pattern (identifier) @name)) @parameter
(typed_default_parameter name: (_) @name type: (_) @type) @parameter

(assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @bind
(assignment left: (pattern_list) @names right: (_) @value) @bind
(assignment
  left: (attribute object: (identifier) @holder attribute: (_) @name) type: (_)? @type right: (_)? @value) @attribute
(named_expression name: (_) @name value: (_) @value) @bind
(as_pattern . (_) @value alias: (as_pattern_target (identifier) @name)) @bind
(for_statement left: (identifier) @name right: (_) @each) @bind
(for_in_clause left: (identifier) @name right: (_) @each) @bind
(for_statement left: [(pattern_list) (tuple_pattern)] @names right: (_) @each) @bind
(for_in_clause left: [(pattern_list) (tuple_pattern)] @names right: (_) @each) @bind
(pattern_list (tuple_pattern) @names @bind)
(assignment left: [(tuple_pattern) (list_pattern)] @names) @bind
(return_statement (_) @return)

(call function: (_) @callee) @call
(decorator [(identifier) (attribute)] @callee @call)
(comparison_operator (attribute) @read)
(attribute) @reference
(argument_list (identifier) @reference)
(keyword_argument value: (identifier) @reference)
(list (identifier) @reference)
(tuple (identifier) @reference)
(pair value: (identifier) @reference)
(assignment right: (identifier) @reference)
(default_parameter value: (identifier) @reference)
(return_statement (identifier) @reference)

(import_statement name: (dotted_name) @module @import)
(import_statement name: (aliased_import name: (_) @module alias: (_) @as) @import)
(import_from_statement module_name: (_) @module name: (dotted_name) @name @import)
(import_from_statement module_name: (_) @module name: (aliased_import name: (_) @name alias: (_) @as) @import)
(import_from_statement module_name: (_) @module (wildcard_import) @wildcard @import)
