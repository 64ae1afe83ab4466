; What JavaScript and TypeScript share. Of two patterns for one name, the earlier wins.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(object (method_definition name: (property_identifier) @name @property) @function)
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(class_declaration name: (_) @name) @class
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(pair
  key: (property_identifier) @name @property
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
((assignment_expression
  left: (member_expression object: (member_expression object: (identifier) @owner property: (_) @_p) property: (_) @name)
  right: (function_expression body: (_) @body)) @function (#eq? @_p "prototype"))
((assignment_expression
  left: (member_expression object: (_) @_holder property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
  (#any-of? @_holder "exports" "module.exports"))
(assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(assignment_expression right: (function_expression name: (_) @name) @function)
(assignment_expression right: (class name: (_) @name) @class)
(variable_declarator
  name: (identifier) @name
  value: (object [(method_definition) (shorthand_property_identifier) (pair value: [(arrow_function) (function_expression)])]) @body) @object
(program [
  (lexical_declaration (variable_declarator name: (identifier) @name value: (object (pair value: (identifier))) @body) @object)
  (export_statement
    (lexical_declaration (variable_declarator name: (identifier) @name value: (object (pair value: (identifier))) @body) @object))])
(variable_declarator
  name: (identifier) @name
  value: (object (pair value: (object [(method_definition) (pair value: (arrow_function))]))) @body) @object
(variable_declarator
  value: (object
    (pair key: (property_identifier) @name value: (object [(method_definition) (pair value: (arrow_function))]) @body) @object))
; A function in a wrapper that passes calls on to it.
((variable_declarator
  name: (identifier) @name
  value: (call_expression
    function: [(identifier) (member_expression)] @_wrapper
    arguments: (arguments [
      (arrow_function body: (_) @body) @wrapped
      (function_expression body: (_) @body) @wrapped
      (call_expression arguments: (arguments . (arrow_function body: (_) @body) @wrapped))]))) @function
  (#match? @_wrapper "(^|[.])(use(Callback|Event|EffectEvent|MemoizedFn|Debounce(Fn|dCallback)|ThrottleFn)|memo|memoize|forwardRef|observer|debounce|throttle|once|cache|action|asyncHandler|catchAsync|createAsyncThunk|define(Store|EventHandler)|with[A-Z][A-Za-z]*)$"))
((variable_declarator
  name: (identifier) @name
  value: (call_expression function: (identifier) @_store arguments: (arguments (object) @body .))) @object
  (#eq? @_store "defineStore"))
; A default export without a name, which then takes its file's.
(export_statement "default" @name value: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function
(export_statement "default" @name value: [(object) @body (parenthesized_expression (object) @body)]) @object
(decorator) @decorator
[(arrow_function) (function_expression)] @closure
[(statement_block) (for_statement) (for_in_statement) (catch_clause)] @block

(arrow_function parameter: (identifier) @name @parameter)
(variable_declarator name: (identifier) @name value: (_)? @value) @bind
(variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @name @member) value: (_) @value) @bind
(variable_declarator name: (object_pattern (pair_pattern key: (_) @member value: (identifier) @name)) value: (_) @value) @bind
(variable_declarator name: (array_pattern) @names) @bind
(variable_declarator value: (object (shorthand_property_identifier) @name @value @bind))
(export_statement value: (object (shorthand_property_identifier) @name @value @bind))
(export_statement value: (object (pair key: (property_identifier) @name value: (identifier) @value) @bind))
(program [
  (lexical_declaration (variable_declarator value: (object (pair key: (property_identifier) @name value: (identifier) @value) @bind)))
  (export_statement
    (lexical_declaration (variable_declarator value: (object (pair key: (property_identifier) @name value: (identifier) @value) @bind))))])
(variable_declarator name: (object_pattern (object_assignment_pattern left: (_) @name))) @bind
(for_in_statement left: [(array_pattern) (object_pattern)] @names right: (_) @each @unknown) @bind
(catch_clause parameter: (identifier) @name @bind)
(for_in_statement left: (identifier) @name right: (_) @each) @bind
(assignment_expression left: (identifier) @name right: (new_expression) @value) @bind
(assignment_expression left: (member_expression object: (this) property: (_) @name) right: (_) @value) @attribute
(return_statement (_) @return)
(variable_declarator value: (arrow_function body: [(call_expression) @return (new_expression) @return (parenthesized_expression (object) @return)]))

(call_expression function: (_) @callee) @call
(new_expression constructor: (_) @callee) @call
(arguments [(identifier) (member_expression)] @reference)
(array [(identifier) (member_expression)] @reference)
(pair value: [(identifier) (member_expression)] @reference)
(shorthand_property_identifier) @reference
(assignment_expression right: (identifier) @reference)
(return_statement (identifier) @reference)
(ternary_expression consequence: [(identifier) (member_expression)] @reference)
(ternary_expression alternative: [(identifier) (member_expression)] @reference)
(expression_statement (parenthesized_expression [(identifier) (member_expression)] @reference))
(member_expression) @read

(import_statement (import_clause (identifier) @as @default @import) source: (_) @module)
(import_statement (import_clause (namespace_import (identifier) @as) @import) source: (_) @module)
(import_statement (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @as) @import)) source: (_) @module)
(export_statement (export_clause (export_specifier name: (_) @name alias: (_)? @as) @import) source: (_)? @module)
(export_statement (namespace_export (_) @as) source: (_) @module) @import
(export_statement "*" @wildcard source: (_) @module) @import
(export_statement "default" @as_default value: (_) @value) @import
; `export default memo(Page)` and `export default connect(...)(Page)` stand for `Page`.
((export_statement
  "default" @as_default
  value: (call_expression function: (_) @_wrapper arguments: (arguments . (identifier) @name))) @import
  (#match? @_wrapper "^((React[.])?(memo|forwardRef)|observer|connect|with[A-Z][A-Za-z]*)([(]|$)"))
(with_statement object: (_) @value body: (statement_block) @wildcard @import)
(export_statement "default" @as_default declaration: (_ name: (_) @name)) @import
((assignment_expression
  left: (member_expression) @_target @as_default
  right: [(identifier) @name (function_expression name: (_) @name) (class name: (_) @name) (call_expression) @value]) @import
  (#eq? @_target "module.exports"))
((variable_declarator
  name: (identifier) @name @as_default
  value: [(assignment_expression left: (_) @_target) (assignment_expression right: (assignment_expression left: (_) @_target))]) @import
  (#eq? @_target "module.exports"))
((assignment_expression
  left: (member_expression) @_target
  right: (object (pair key: (property_identifier) @as value: [(identifier) (member_expression) (call_expression)] @value) @import))
  (#eq? @_target "module.exports"))
((assignment_expression
  left: (member_expression object: (_) @_holder property: (_) @as)
  right: [(identifier) (member_expression) (call_expression)] @value) @import
  (#any-of? @_holder "exports" "module.exports"))
