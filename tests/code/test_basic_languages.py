"""The languages at the basic level: symbols, with calls that are guesses once they leave their file."""

import pytest

# A file that defines, with its symbols; a file that calls; a target; and its resolved and its guessed callers.
CASES = {
    "sh": (
        "PORT=1\nbuild() { :; }\nfunction ship { build; }",
        "PORT build ship",
        "release() { build now; }",
        ("build", ["ship"], ["release"]),
    ),
    "sql": (
        "CREATE TABLE app.loans (id int);\nCREATE FUNCTION n() RETURNS int AS $$ SELECT 1 FROM loans $$ LANGUAGE sql;",
        "loans n",
        "CREATE VIEW late AS SELECT id FROM loans;",
        ("loans", ["n"], ["late"]),
    ),
    "lua": (
        "function fine() end\nfunction M:renew() fine() end\nM.stop = function() end",
        "fine M.renew M.stop",
        "local function run() require('a').fine() end",
        ("fine", ["M.renew"], ["run"]),
    ),
    "ex": (
        "defmodule Shop.Loan do\n  def fine(n) when n > 1, do: n\n  defp all do\n    1 |> fine()\n  end\nend",
        "Shop.Loan Shop.Loan.fine Shop.Loan.all",
        "defmodule Desk do\n  def run(n), do: Loan.fine(n)\nend",
        ("fine", ["Shop.Loan.all"], ["Desk.run"]),
    ),
    "m": (
        "@implementation Loan\n- (void)fine:(int)n on:(int)d {}\n- (void)all { [self fine:1 on:2]; }\n@end",
        "Loan Loan.fine Loan.all",
        '#import "a.h"\nvoid run(Loan *loan) { [loan fine:1 on:2]; }',
        ("fine", ["Loan.all"], ["run"]),
    ),
    "tf": (
        'resource "bucket" "logs" {}\nvariable "region" {}\nlocals {\n  size = 1\n}',
        "bucket.logs variable.region locals.size",
        'output "place" {\n  value = bucket.logs.id\n}',
        ("bucket.logs", [], ["output.place"]),
    ),
    "zig": (
        "const Loan = struct {\n    pub fn fine() void {}\n    fn all() void { fine(); }\n};",
        "Loan Loan.fine Loan.all",
        "fn run(loan: Loan) void { loan.fine(); }",
        ("fine", ["Loan.all"], ["run"]),
    ),
}


@pytest.mark.parametrize("extension", CASES)
def test_symbols_and_calls(tree, backstory, extension):
    defining, symbols, calling, (target, resolved, guessed) = CASES[extension]
    tree.write({f"a.{extension}": defining, f"b.{extension}": calling})
    assert [each.name for each in backstory.code.symbols_in(f"a.{extension}", defining)] == symbols.split()
    assert (tree.callers(target), tree.callers(target, guess=True)) == (resolved, guessed)
    assert tree.json("unused")["unused"] == []
