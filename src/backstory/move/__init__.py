"""Moving a project together with every agent's history of it.

plan = planning.plan_move(old, new)     # or archiving.plan_archive, undoing.plan_undo; changes nothing
plan.move                               # the report to show
running.run(plan)                       # journalled; all or nothing
journal.list_moves()
"""
