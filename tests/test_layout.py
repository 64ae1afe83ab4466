"""Rules of the architecture that import-linter cannot see."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import grimp

import backstory

PACKAGE = Path(backstory.__file__).parent
CREATED = re.compile(r"CREATE (?:VIRTUAL )?(?:TABLE|VIEW) (\w+)")
# SQL is written with capital keywords, which tells it from prose.
USED = re.compile(r"\b(?:FROM|JOIN|INTO|UPDATE|TABLE) (?:main\.|memory\.)?(\w+)")


def package_of(path):
    return path.relative_to(PACKAGE).parts[0]


def strings_in(path):
    nodes = ast.walk(ast.parse(path.read_text("utf-8")))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def test_only_the_package_that_holds_a_tables_schema_runs_sql_on_it():
    owners = defaultdict(set)  # one name may be a table in several stores
    for schema in PACKAGE.glob("*/schema/*/*.sql"):
        for table in CREATED.findall(schema.read_text("utf-8")):
            owners[table].add(package_of(schema))
    assert owners["session"] == {"history"}

    trespasses = {
        f"{path.relative_to(PACKAGE).as_posix()}: {table}"
        for path in PACKAGE.rglob("*.py")
        if package_of(path) != "agents"  # which reads other programs' databases
        for text in strings_in(path)
        for table in USED.findall(text)
        if table in owners and package_of(path) not in owners[table]
    }
    assert sorted(trespasses) == []


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("backstory", cache_dir=None)
    circles = [
        (importer, imported)
        for importer in graph.modules
        for imported in graph.find_modules_directly_imported_by(importer)
        if graph.chain_exists(importer=imported, imported=importer)
    ]
    assert circles == []


def test_every_public_name_can_be_imported():
    assert "Backstory" in backstory.__all__
    assert all(getattr(backstory, name) is not None for name in backstory.__all__)
