(field_definition property: (_) @name value: (arrow_function body: (_) @body)) @function
(field_definition property: (_) @name value: (object [(method_definition) (pair value: (arrow_function))]) @body) @object
(field_definition property: (_) @name value: (_)? @value) @bind
(class_heritage (_) @base)
(formal_parameters (identifier) @name @parameter)
(formal_parameters (assignment_pattern left: (identifier) @name right: (_) @value) @parameter)
(formal_parameters (rest_pattern (identifier) @name @parameter))
(formal_parameters (array_pattern) @names @parameter)
(formal_parameters
  (object_pattern [
    (shorthand_property_identifier_pattern) @name
    (object_assignment_pattern left: (shorthand_property_identifier_pattern) @name)
    (pair_pattern value: (identifier) @name)] @parameter))
