(config_file
  (body
    (block
      . (identifier) . (string_lit (template_literal) @owner) . (string_lit (template_literal) @name) . (block_start) @body) @class))
(config_file (body (block . (identifier) @owner . (string_lit (template_literal) @name) . (block_start) @body) @class))
((block . (identifier) @owner (body (attribute . (identifier) @name) @class)) (#eq? @owner "locals"))
(_ ((variable_expr (identifier) @receiver) . (get_attr (identifier) @callee) @call (#not-any-of? @receiver "data" "each" "count" "path")))
(_ ((variable_expr) @_data . (get_attr (identifier) @receiver) . (get_attr (identifier) @callee) @call (#eq? @_data "data")))
