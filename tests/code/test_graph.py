"""Callers, callees, impact, paths, entry points and unused functions."""

import pytest

APP = {
    "app/store.py": """
        class Store:
            def save(self, item):
                self._encode(item)
            def _encode(self, item): ...
        class Cache(Store):
            def _encode(self, item): ...
    """,
    "app/web.py": """
        from flask import Flask
        from app.store import Store
        app = Flask(__name__)
        def place_order(item):
            Store().save(item)
        @app.route("/orders", methods=["POST"])
        def orders():
            place_order(1)
        def duck(thing):
            thing.save(1)
    """,
    "tests/test_web.py": "from app.web import place_order\ndef test_order():\n    place_order(2)",
}


def test_callers_give_each_site_and_mark_guesses(tree):
    sites = tree.write(APP).json("callers", "Store.save")["callers"]
    assert [(site["path"], site["line"], site["name"], site["guess"]) for site in sites] == [
        ("app/web.py", 5, "place_order", False),
        ("app/web.py", 10, "duck", True),
    ]
    assert "Guesses, by name alone (1):\n  app/web.py:10  duck" in tree.text("callers", "Store.save")


def test_an_override_is_reached_through_its_base(tree):
    (site,) = tree.write(APP).json("callers", "Cache._encode")["callers"]
    assert (site["name"], site["dispatch"], site["guess"]) == ("Store.save", True, False)
    assert [each["name"] for each in tree.json("callers", "Store._encode")["subtypes"]] == ["Cache._encode"]
    assert [each["name"] for each in tree.json("callers", "Store")["subtypes"]] == ["Cache"]


def test_callees_impact_and_path(tree):
    tree.write(APP)
    assert [each["name"] for each in tree.json("callees", "place_order")["callees"]] == ["Store", "Store.save"]
    impact = tree.json("impact", "Store._encode")
    assert [(each["name"], each["depth"], each["is_entry"]) for each in impact["affected"]] == [
        ("Store.save", 1, False),
        ("place_order", 2, False),
        ("orders", 3, True),
    ]
    assert [each["name"] for each in impact["tests"]] == ["test_order"]
    assert tree.json("impact", "Store._encode", "--depth", 1)["tests"] == []
    steps = tree.json("path", "orders", "Cache._encode")["steps"]
    assert [step["callee"] for step in steps] == ["place_order", "Store.save", "Cache._encode"]
    assert "No chain" in tree.text("path", "Store.save", "orders")


@pytest.mark.parametrize(
    "target",
    ["app/store.py:3", "store.py:2", "app\\store.py:2", "app/store.py:save", "store.Store.save", "SAVE", "save()"],
)
def test_ways_to_name_a_target(tree, target):
    assert [each["name"] for each in tree.write(APP).json("callees", target)["targets"]] == ["Store.save"]


def test_unknown_targets_are_errors(tree, cli):
    tree.write(APP)
    assert "No symbol matches 'nowhere'" in cli.error("code", "callers", "nowhere", "-p", tree.root)
    assert "not among the indexed files" in cli.error("code", "callers", "app/gone.py:3", "-p", tree.root)


def test_a_library_function_is_not_a_method_of_the_same_name(tree):
    tree.write(
        {
            "queue.ts": "export class Queue { take() {} describe() {} }",
            "use.ts": 'import { take } from "rxjs";\ntake(1);\ndescribe("queue", () => {});\n[1].take();',
        }
    )
    assert tree.json("callers", "Queue.take")["callers"] == []
    assert tree.json("callers", "Queue.describe")["callers"] == []


def test_a_function_that_a_library_made_has_callers(tree):
    tree.write(
        {
            "page.js": 'import { memo } from "react";\nexport const Page = memo(() => null);',
            "app.js": 'import { Page as Home } from "./page";\nfunction App() { return <Home/>; }',
        }
    )
    assert tree.callers("Page") == ["App"]


def test_local_names_hide_outer_ones(tree):
    tree.write(
        {"a.py": "def run(): ...\ndef go(jobs):\n    return [run() for _, run in jobs]\ndef by(run):\n    run()"}
    )
    assert tree.json("callers", "run")["callers"] == []


def test_cls_is_the_class_only_as_the_first_parameter(tree):
    source = """
        class A:
            def run(self): ...
            @classmethod
            def own(cls): cls.run()
            def others(self, classes):
                for cls in classes: cls.run()
    """
    tree.write({"a.py": source})
    assert (tree.callers("run"), tree.callers("run", guess=True)) == (["A.own"], ["A.others"])


def test_several_members_show_a_class_but_one_is_a_guess(tree):
    tree.write(
        {
            "sql.py": """
                class Compiler:
                    def get_converters(self): ...
                    def apply_converters(self): ...
                def both(compiler):
                    compiler.get_converters()
                    compiler.apply_converters()
                def one(compiler):
                    compiler.get_converters()
            """
        }
    )
    assert (tree.callers("get_converters"), tree.callers("get_converters", guess=True)) == (["both"], ["one"])


def test_circular_definitions_end(tree):
    tree.write(
        {
            "a.py": "from b import *\nclass A(B):\n    def f(self): return self.g()\nx = y\ny = x\nx.f()",
            "b.py": "from a import *\nclass B(A):\n    def g(self): return self.f().f()",
        }
    )
    assert tree.callers("A.f") == ["B.g"]


def test_entries_are_mains_and_routes(tree):
    tree.write(
        {
            **APP,
            "site/urls.py": """
                from django.urls import path
                from app.web import duck
                urlpatterns = [path("duck/<int:id>", duck, name="duck")]
                client.get("/not/a/route", data)
            """,
            "api.js": 'function list() {}\nrouter.get("/items", auth, list);\nrouter.post("/items", (req) => {});',
            "main.go": 'package main\nfunc ping() {}\nfunc main() { r.GET("/ping", ping) }',
            "Users.java": '@RequestMapping("/users")\nclass Users { @GetMapping("/{id}") void one() {} }',
            "mocks.py": '@patch("app.web")\ndef patched(): ...',
        }
    )
    assert {(each["name"], each["reason"]) for each in tree.json("entries")["entries"]} == {
        ("orders", "POST /orders"),
        ("duck", "ANY /duck/<int:id>"),
        ("list", "GET /items"),
        ("(inline handler)", "POST /items"),
        ("ping", "GET /ping"),
        ("main", "main"),
        ("Users.one", "GET /users/{id}"),
    }
    assert tree.callers("ping") == ["GET /ping"]


def test_only_what_nothing_can_reach_is_unused(tree):
    tree.write(
        {
            "a.py": """
                import library
                def _dead(): _dead()
                def exported(): ...
                def _passed(): ...
                def _in_string(): ...
                @library.register
                def _decorated(): ...
                class Plain:
                    def _called_by_name(self): ...
                    def _visit_leaf(self): ...
                    def _dead_method(self): ...
                class Handler(library.Base):
                    def _hook(self): ...
                def use(thing, kind):
                    thing._called_by_name()
                    library.later(_passed, "_in_string", getattr(thing, f"_visit_{kind}"))
            """,
            "b.go": "package b\nfunc dead() {}\nfunc Public() {}\nfunc init() {}\nfunc fromGenerated() {}",
            "gen.go": "// Code generated by tool. DO NOT EDIT.\npackage b\nvar x = fromGenerated()",
            "C.java": "class C { private void dead() {} @Override void run() {} public void open() {} }",
            "d.ts": "function dead() {}\nfunction listed() {}\nexport { listed };\nexport function open() {}",
            "e.rs": "fn dead() {}\nstruct S;\nimpl Drop for S { fn drop(&mut self) {} }",
            "f.c": "static void dead(void) {}\nstatic void in_table(void) {}\nvoid *table[] = { in_table };",
        }
    )
    assert [(each["path"], each["name"]) for each in tree.json("unused")["unused"]] == [
        ("C.java", "C.dead"),
        ("a.py", "_dead"),
        ("a.py", "Plain._dead_method"),
        ("b.go", "dead"),
        ("d.ts", "dead"),
        ("e.rs", "dead"),
        ("f.c", "dead"),
    ]
    assert "[unused]" in tree.text("callers", "_dead_method")
    answer = tree.text("callers", "_called_by_name")
    assert "[unused]" not in answer and "a.py:15  use" in answer


def test_answers_are_the_same_when_facts_are_let_go_along_the_way(tree, monkeypatch):
    users = {f"use{n}.py": f"from base import *\nclass B{n}(A):\n    def go(self): self.run()" for n in range(3)}
    tree.write({"base.py": "class A:\n    def run(self): ...\ndef run(): A().run()", **users})
    questions = [("callers", "run"), ("impact", "A")]
    answers = [tree.json(*question) for question in questions]
    assert (len(answers[0]["callers"]), len(answers[1]["affected"])) == (4, 7)
    monkeypatch.setattr("backstory.code.index.snapshot._MAX_LOADED_BYTES", 0)
    assert [tree.json(*question) for question in questions] == answers
