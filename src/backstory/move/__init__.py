"""Moving a project together with every agent's history of it.

`plan` and `undo` work out a move's steps and change nothing. `execute` runs them, all or none, and `journal` keeps
them, so that `recovery` can end a move that was cut short.
"""
