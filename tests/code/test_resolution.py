"""Each kind of use that the resolver must find, as a small repository that marks its own answers.

A line that ends in `<- Target` must be a resolved use of that target, and no other line may be one.
"""

import re
import textwrap

import pytest

MARK = re.compile(r"<- ([\w.?!=, ]+)$")

CASES = {
    "python functions as values, and properties": {
        "api.py": """
            from fastapi import Depends
            def member(): ...
            def me(m=Depends(member)): ...  # <- member
            def shadowed(member): print(member)
            HOOKS = {"a": member}  # <- member
            class Loan:
                @property
                def overdue(self): return True
                def renew(self): ...
                def plan(self, timer): timer.start(callback=self.renew)  # <- Loan.renew
            def fine(loan: Loan): return loan.overdue.real  # <- Loan.overdue
            def other(thing): return thing.renew
        """
    },
    "java method references": {
        "Jobs.java": """
            class Jobs {
              static void stamp(String s) {}
              void send(String s) {}
              void all(java.util.List<String> l, String send) {
                l.forEach(Jobs::stamp); // <- Jobs.stamp
                l.forEach(this::send); // <- Jobs.send
                l.add(send);
              }
            }
        """
    },
    "go functions as values": {
        "main.go": """
            package main
            type Server struct{}
            func (s *Server) stop() {}
            func less() {}
            func run(s *Server) {
                onExit(s.stop) // <- Server.stop
                _ = Options{Compare: less} // <- less
                less := 3
                print(less)
            }
        """
    },
    "c function pointers": {
        "a.c": """
            static int less(int a) { return a; }
            struct ops table = { .compare = less }; // <- less
            void run(void) { sort(&less); } // <- less
            void shadowed(int less) { sort(less); }
        """
    },
    "c++ in a header with only structs": {
        "oven.h": """
            struct Oven {
              void Heat() const {}
              void Warm() { Heat(); } // <- Oven.Heat
            };
        """,
        "main.cc": "void Plan() { Later(&Oven::Heat); } // <- Oven.Heat",
    },
    "c# method groups, properties and null chains": {
        "A.cs": """
            class Shelf {
                public Shelf Next;
                public bool IsFull => true;
                void Dust() { }
                void Check(Shelf s) {
                    Clicked += Dust; // <- Shelf.Dust
                    s?.Next?.Dust(); // <- Shelf.Dust
                    if (IsFull) return; // <- Shelf.IsFull
                    Log(s.Next.IsFull); // <- Shelf.IsFull
                }
            }
        """
    },
    "kotlin references, getters and bodies on one line": {
        "A.kt": """
            interface Wire { fun send() }
            class Pool { fun shrink() {} }
            class Tank {
                val level: Int get() = 1
            }
            fun tidy(pool: Pool) {}
            fun run(pools: List<Pool>, tank: Tank) {
                pools.forEach(::tidy) // <- tidy
                pools.forEach(Pool::shrink) // <- Pool.shrink
                println(tank.level) // <- Tank.level
            }
        """
    },
    "ruby callbacks": {
        "loans.rb": """
            class LoansController < ApplicationController
              before_action :need_card, only: :index # <- need_card
              after_action :log, if: :staff? # <- staff?
              def index = render(:need_card)
              def need_card; end
              def staff?; end
            end
        """
    },
    "php callables": {
        "a.php": """
            <?php
            class Jobs {
                function stamp() {}
                function run($all) {
                    array_map([$this, 'stamp'], $all); // <- Jobs.stamp
                    array_map([Jobs::class, 'stamp'], $all); // <- Jobs.stamp
                    array_map($this->stamp(...), $all); // <- Jobs.stamp
                    print_r(['a', 'stamp']);
                }
            }
        """
    },
    "swift computed properties": {
        "A.swift": """
            struct Tank {
                var level: Int { 1 }
            }
            func run(tank: Tank) -> Int {
                return tank.level // <- Tank.level
            }
        """
    },
}


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_the_marked_lines_are_the_resolved_uses(tree, files):
    wanted = {}
    for path, text in files.items():
        for number, line in enumerate(textwrap.dedent(text).lstrip("\n").splitlines(), 1):
            mark = MARK.search(line)
            for target in mark[1].split(", ") if mark else ():
                wanted.setdefault(target, set()).add((path, number))
    tree.write(files)
    sites = {target: tree.json("callers", target)["callers"] for target in wanted}
    assert wanted
    assert {name: {(s["path"], s["line"]) for s in found if not s["guess"]} for name, found in sites.items()} == wanted


def test_a_use_that_is_no_call_says_so(tree):
    tree.write(CASES["python functions as values, and properties"])
    assert "me [as value]" in tree.text("callers", "member")
    assert "fine [as property]" in tree.text("callers", "overdue")


def test_a_file_that_parses_badly_keeps_the_rest_of_its_symbols(tree):
    broken = "class Broken {fun a()}\n\nclass Pool {\n    fun shrink() {}\n}\n\nfun run() {\n    Pool().shrink()\n}\n"
    tree.write({"A.kt": "interface Wire {fun send()}\n" + broken})
    assert tree.callers("Pool.shrink") == ["run"]
