"""Finds every text that a page can show, in the source and in the templates."""

import ast
from collections import defaultdict
from pathlib import Path

from jinja2 import Environment, nodes

import backstory

SOURCE = Path(backstory.__file__).parent
TEMPLATES = [Environment().parse(path.read_text("utf-8")) for path in (SOURCE / "web").rglob("*.html")]
# The other doors, and the command that starts the web app, say nothing to a page.
MODULES = {
    name: ast.parse(path.read_text("utf-8"))
    for path in SOURCE.rglob("*.py")
    if not (name := path.relative_to(SOURCE).as_posix()).startswith(("cli/", "mcp/", "web/server.py"))
}


def assignments(statements):
    found = defaultdict(list)
    for statement in statements:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            found[statement.targets[0].id].append(statement.value)
    return found


CONSTANTS = assignments(statement for module in MODULES.values() for statement in module.body)


def values_of(node, names):
    """What an argument can be, through variables, constants and conditions."""
    if isinstance(node, ast.IfExp):
        return values_of(node.body, names) + values_of(node.orelse, names)
    if isinstance(node, ast.BoolOp):
        return [found for value in node.values for found in values_of(value, names)]
    if isinstance(node, ast.Name):
        others = {name: values for name, values in names.items() if name != node.id}
        return [found for value in names.get(node.id, ()) for found in values_of(value, others)]
    return [node]


def calls_in_source():
    """For each call that translates: where it is, what each of its texts can be, and the call itself."""
    for name, module in MODULES.items():
        constants = CONSTANTS | assignments(module.body)
        for statement in module.body:
            for scope in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
                for call in ast.walk(scope):
                    function = getattr(getattr(call, "func", None), "id", "")
                    if function in ("tr", "tr_later", "BackstoryError"):
                        names = constants | assignments(ast.walk(scope))
                        texts = call.args[1:] if function == "BackstoryError" else call.args
                        yield f"{name}:{call.lineno}", [values_of(text, names) for text in texts], call


def messages():
    """Each message by its key in a catalogue, a text or a singular and a plural, with the parameters that it gets."""
    found = []
    for _, texts, call in calls_in_source():
        forms = [node.value for values in texts for node in values if isinstance(node, ast.Constant) and node.value]
        is_plural = call.func.id != "BackstoryError" and len(forms) == len(texts) == 2
        given = {keyword.arg for keyword in call.keywords}
        found += [(key, given) for key in ([tuple(forms)] if is_plural else forms)]
    for template in TEMPLATES:
        for call in template.find_all(nodes.Call):
            if getattr(call.node, "name", "") == "tr":
                forms = tuple(argument.value for argument in call.args)
                found.append((forms if len(forms) == 2 else forms[0], {keyword.key for keyword in call.kwargs}))
    return found


def untranslated():
    """The places where a finding or a progress report is given a sentence that never meets a catalogue."""
    places = []
    for name, module in MODULES.items():
        for call in ast.walk(module):
            function = getattr(getattr(call, "func", None), "id", "")
            if function in ("Finding", "Suggestion", "progress"):
                texts = call.args[:1] if function == "progress" else call.args[2:]
                if any(isinstance(text, ast.Constant | ast.JoinedStr) and " " in ast.unparse(text) for text in texts):
                    places.append(f"{name}:{call.lineno}")
    return places


def finished_sentences():
    """The places where a text is put together before it is translated, so that no catalogue can have it."""
    return [
        where
        for where, texts, _ in calls_in_source()
        if any(isinstance(node, ast.JoinedStr | ast.BinOp) for values in texts for node in values)
    ]
