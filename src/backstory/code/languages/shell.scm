(function_definition name: (word) @name) @function
(program (variable_assignment name: (variable_name) @name) @bind)
(command name: (command_name (word) @callee)) @call
