"""Python scripts that read a file, replace spelled-out text in it, and write it back; or that write such text."""

import ast
import posixpath
import warnings

from msgspec import Struct

from backstory.agents.base.records import Edit
from backstory.core.text import well_formed


class _File(Struct):
    path: str
    mode: str


class _Content(Struct):
    """What was read from a file, and has been done to it since."""

    path: str
    changes: tuple[tuple[str, str], ...] = ()


_Value = str | _File | _Content | None  # a path is a string; None is anything unknown


def script_edits(source: str) -> list[Edit]:
    """The edits that a script spells out. Its text is followed, never run."""
    if ".write" not in source:
        return []
    script = _Script(len(source))
    try:
        with warnings.catch_warnings(action="ignore"):  # about its escape sequences
            script.follow(ast.parse(source).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return script.edits


class _Script:
    def __init__(self, size: int) -> None:
        self.size = size
        self.names: dict[str, _Value] = {}
        self.edits: list[Edit] = []

    def follow(self, statements: list[ast.stmt]) -> None:
        """Note the edits of those statements that always run."""
        for statement in statements:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    self.names[name] = self._value(value)
                case ast.AugAssign(target=ast.Name(id=name) as target, op=operator, value=value):
                    self.names[name] = self._value(ast.BinOp(target, operator, value))
                case ast.With(items=[ast.withitem(context_expr=value, optional_vars=ast.Name(id=name))], body=body):
                    self.names[name] = self._value(value)
                    self.follow(body)
                case ast.Expr(value=value):
                    self._value(value)
                case _:
                    for node in ast.walk(statement):
                        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                            self.names[node.id] = None

    def _value(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(value=str(text)):
                return well_formed(text)
            case ast.Name(id=name):
                return self.names.get(name)
            case ast.BinOp(left=left, op=operator, right=right):
                return self._joined(self._value(left), operator, self._value(right))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._called(None, name, [self._value(each) for each in arguments])
            case ast.Call(func=ast.Attribute(value=owner, attr=name), args=arguments):
                return self._called(self._value(owner), name, [self._value(each) for each in arguments])
        return None

    def _joined(self, left: _Value, operator: ast.operator, right: _Value) -> _Value:
        match left, operator, right:
            case str(start), ast.Add() | ast.Div(), str(end) if len(start) + len(end) <= self.size:
                return start + end if isinstance(operator, ast.Add) else posixpath.join(start, end)
            case _Content(path, changes), ast.Add(), str(added):
                return _Content(path, (*changes, ("", added)))
        return None

    def _called(self, owner: _Value, name: str, arguments: list[_Value]) -> _Value:
        match owner, name, arguments:
            case None, "Path", [str(path)]:
                return path
            case (None, "open", [str(path), *mode]) | (str(path), "open", [*mode]):
                return _File(path, str(mode[0]) if mode else "")
            case (str(path), "read_text", _) | (_File(path), "read", []):
                return _Content(path)
            case _Content(path, changes), "replace", [str(old), str(new), *_]:
                return _Content(path, (*changes, (old, new)))
            case _File(path, "a"), "write", [str(text)]:
                self.edits.append(Edit(path, new=text))
            case (str(path), "write_text", [str(text), *_]) | (_File(path, "w"), "write", [str(text)]):
                self.edits.append(Edit(path, new=text, kind="write"))
            case (str(path), "write_text", [_Content() as text, *_]) | (_File(path), "write", [_Content() as text]):
                self.edits += [Edit(path, old, new) for old, new in text.changes if text.path == path]
        return None
