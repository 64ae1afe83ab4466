((call target: (identifier) @_word (arguments . (alias) @name) (do_block) @body) @object
  (#any-of? @_word "defmodule" "defprotocol"))
((call
  target: (identifier) @_word
  (arguments . [(identifier) @name (call target: (identifier) @name) (binary_operator left: (call target: (identifier) @name))])
  (do_block)? @body) @function
  (#any-of? @_word "def" "defp" "defmacro" "defmacrop" "defguard" "defguardp" "defdelegate"))
(call target: (_) @callee) @call
(binary_operator operator: "|>" right: (identifier) @callee @call)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @reference operator: "/"))
