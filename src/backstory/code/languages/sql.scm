(create_table (object_reference name: (_) @name) . (column_definitions) @body) @class
(create_view (object_reference name: (_) @name) (create_query) @body) @class
(create_materialized_view (object_reference name: (_) @name) (create_query) @body) @class
(create_type (object_reference name: (_) @name)) @class
(create_function (object_reference name: (_) @name) . (function_arguments) (function_body) @body) @function
(create_procedure (object_reference name: (_) @name) . (function_arguments)? (procedure_body) @body) @function
(create_trigger (keyword_trigger) . (object_reference name: (_) @name)) @function
(object_reference name: (_) @callee @call)
