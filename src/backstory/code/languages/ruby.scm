(singleton_class body: (_ (method name: (_) @name @static) @function))
(method name: (_) @name) @function
(singleton_method name: (_) @name @static) @function
(class name: (_) @name) @class
(module name: (_) @name) @object
(superclass [(constant) (scope_resolution)] @base)
((call !receiver method: (_) @_mixin arguments: (argument_list [(constant) (scope_resolution)] @base))
  (#any-of? @_mixin "include" "extend" "prepend"))
[(block) (do_block)] @closure
[(block) (do_block)] @implicit

(method_parameters (identifier) @name @parameter)
(block_parameters (identifier) @name @parameter)
(optional_parameter name: (_) @name value: (_) @value) @parameter
(keyword_parameter name: (_) @name value: (_)? @value) @parameter
(splat_parameter name: (_) @name) @parameter
(block_parameter name: (_) @name) @parameter
(assignment left: [(identifier) (constant)] @name right: (_) @value) @bind
(assignment left: (left_assignment_list) @names) @bind
(assignment left: (instance_variable) @name right: (_) @value) @attribute
(operator_assignment left: (instance_variable) @name right: (_) @value) @attribute
(operator_assignment left: (identifier) @name right: (_) @value) @bind
((call !receiver method: (_) @_macro) @pattern @destructure
  (#any-of? @_macro "attr_reader" "attr_accessor" "belongs_to" "has_one" "has_many"))
((call !receiver method: (_) @_macro block: (_ body: (_ (_) @value .))) @pattern @destructure
  (#any-of? @_macro "let" "let!" "subject"))
((call method: (_) @_macro arguments: (argument_list . [(constant) (scope_resolution)]) block: (_ ["do" "{"] @destructure)) @pattern
  (#eq? @_macro "describe"))
(method body: [(call) (instance_variable)] @return)
(method body: (body_statement (_) @return .))
(singleton_method body: (body_statement (_) @return .))

(assignment left: (call receiver: (_) @receiver method: (_) @callee @assigned)) @call
(call receiver: (_)? @receiver method: (_) @callee) @call
; A bare name that is no variable is a call.
(call receiver: (identifier) @callee @call)
(body_statement (identifier) @callee @call)
(block_body (identifier) @callee @call)
(then (identifier) @callee @call)
(else (identifier) @callee @call)
(argument_list (identifier) @callee @call)
(interpolation (identifier) @callee @call)
(binary (identifier) @callee @call)
(assignment right: (identifier) @callee @call)
(if condition: (identifier) @callee @call)
(if_modifier (identifier) @callee @call)
(unless_modifier (identifier) @callee @call)
(unless condition: (identifier) @callee @call)
(elsif condition: (identifier) @callee @call)
(while condition: (identifier) @callee @call)
(case value: (identifier) @callee @call)
(conditional (identifier) @callee @call)
(unary (identifier) @callee @call)
(array (identifier) @callee @call)
(pair value: (identifier) @callee @call)
(pair key: (hash_key_symbol) @callee @call !value)
(element_reference (identifier) @callee @call)
(operator_assignment right: (identifier) @callee @call)
(parenthesized_statements (identifier) @callee @call)
(splat_argument (identifier) @callee @call)
(hash_splat_argument (identifier) @callee @call)
(begin (identifier) @callee @call)
(ensure (identifier) @callee @call)
(program (identifier) @callee @call)
(method body: (identifier) @callee @call)
; `orders.each(&:ship)` calls it on each element.
(call receiver: (_) @each arguments: (argument_list (block_argument (simple_symbol) @callee @reference)))
; A symbol that names a method: `before_action :f`, `validate :f, if: :g`, `method(:f)`.
((call !receiver method: (_) @_hook arguments: (argument_list (simple_symbol) @reference))
  (#match? @_hook "^((skip_|prepend_|append_)?(before|after|around)_[a-z_]+|validate|helper_method|layout|method|send|try)$"))
((call receiver: (_) @receiver method: (_) @_send arguments: (argument_list . (simple_symbol) @callee @reference))
  (#any-of? @_send "send" "public_send" "__send__" "try" "method"))
((pair key: (_) @_key value: [(simple_symbol) @reference (array (simple_symbol) @reference)])
  (#match? @_key "^:?(if|unless|with)$"))
(alias alias: (_) @reference)
((call !receiver method: (_) @_alias arguments: (argument_list (simple_symbol) @reference .)) (#eq? @_alias "alias_method"))
