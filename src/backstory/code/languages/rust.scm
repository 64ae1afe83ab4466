(function_item name: (_) @name return_type: (_)? @type) @function
(function_signature_item name: (_) @name return_type: (_)? @type) @function
(struct_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(union_item name: (_) @name) @class
(trait_item name: (_) @name) @interface
(impl_item type: (_) @name @type) @extension
(mod_item name: (_) @name body: (_)) @namespace
(type_item name: (_) @name type: (_) @type) @alias
(macro_definition name: (_) @name . (_) @body) @macro
(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds [(type_identifier) (generic_type) (scoped_type_identifier)] @base))
; `Deref` lends a type the methods of its target.
((type_item name: (_) @_name type: (_) @base) (#eq? @_name "Target"))
(type_parameter name: (_) @name bounds: (trait_bounds . (_) @type)?) @generic
(where_predicate left: (type_identifier) @name bounds: (trait_bounds . (_) @type)) @generic
(attribute_item) @decorator
(closure_expression) @closure
[(block) (match_arm) (if_expression) (while_expression) (for_expression)] @block

(parameter pattern: (identifier) @name type: (_) @type) @parameter
(closure_parameters (identifier) @name @parameter)
(field_declaration name: (_) @name type: (_) @type) @bind
(const_item name: (_) @name type: (_) @type) @bind
(static_item name: (_) @name type: (_) @type) @bind
(enum_item name: (_) @type body: (_ (enum_variant name: (_) @name) @bind))
(let_declaration pattern: (identifier) @name type: (_)? @type value: (_)? @value) @bind
(let_declaration
  pattern: [(tuple_pattern) (tuple_struct_pattern) (struct_pattern) (slice_pattern) (reference_pattern)] @pattern
  type: (_)? @type value: (_)? @value) @destructure
(let_condition pattern: (_) @pattern value: (_) @value) @destructure
(match_expression value: (_) @value body: (_ (match_arm pattern: (match_pattern . (_) @pattern @destructure))))
(for_expression pattern: (_) @pattern value: (_) @entries @destructure)
(parameter pattern: [(tuple_pattern) (struct_pattern) (tuple_struct_pattern)] @pattern type: (_) @type) @destructure
(closure_parameters [(tuple_pattern) (reference_pattern) (struct_pattern)] @pattern @passed @destructure)
(ordered_field_declaration_list) @pattern @destructure

(macro_invocation (token_tree) @tokens)
(macro_rule right: (_) @tokens)
(call_expression function: (_) @callee) @call
(macro_invocation macro: (_) @callee) @call
(arguments [(identifier) (scoped_identifier) (generic_function)] @reference)
(array_expression [(identifier) (scoped_identifier)] @reference)
(tuple_expression [(identifier) (scoped_identifier)] @reference)
(field_initializer value: [(identifier) (scoped_identifier)] @reference)
(let_declaration value: [(identifier) (scoped_identifier)] @reference)
(match_arm value: [(identifier) (scoped_identifier)] @reference)
(reference_expression value: [(identifier) (scoped_identifier)] @reference)
(type_cast_expression value: [(identifier) (scoped_identifier)] @reference)

(use_declaration) @paths
(mod_item name: (_) @module !body) @import
((attribute_item (attribute (identifier) @_key value: (string_literal) @module))
  . (attribute_item)? . (mod_item name: (_) @as !body) @import (#eq? @_key "path"))
