"""The source of a function as a slide shows it. It is read from the function itself, so it cannot drift."""

import ast
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from viewer.rendering.hud.listings import Listing


class _Assignment(NamedTuple):
    name: str
    line: int
    loop: range | None  # the lines of the innermost `for` that it is in


class Source:
    """The docstring, blank lines and the statements that only report a step are left out, and indents are halved."""

    def __init__(self, code: CodeType) -> None:
        lines, first_number = inspect.getsourcelines(code)
        function = ast.parse("".join(lines)).body[0]
        assert isinstance(function, ast.FunctionDef)
        left_out = set(range(1, function.lineno))  # the decorators
        for statement in ast.walk(function):
            if isinstance(statement, ast.Expr) and _is_for_watching(statement.value):
                left_out.update(range(statement.lineno, (statement.end_lineno or 0) + 1))

        # Annotations would take several rows of a narrow panel, so the signature is written without them.
        body_start = function.body[0].lineno
        while lines[body_start - 2].lstrip().startswith("#"):
            body_start -= 1
        parameters = ", ".join(parameter.arg for parameter in function.args.args)
        self._lines = {first_number + function.lineno - 1: f"def {function.name}({parameters}):"}
        for number, line in enumerate(lines, start=1):
            if number >= body_start and number not in left_out and line.strip():
                indent = len(line) - len(line.lstrip())
                self._lines[first_number + number - 1] = " " * (indent // 2) + line.strip()

        ast.increment_lineno(function, first_number - 1)
        self._assignments = list(_assignments_in(function, None))
        self._parameters = {parameter.arg for parameter in function.args.args}

    def is_in_use(self, name: str, line_number: int) -> bool:
        """False for a variable that is only left over from an earlier turn of a loop, or a finished `for`."""
        for assignment in self._assignments:
            in_scope = assignment.loop is None or line_number in assignment.loop
            if assignment.name == name and assignment.line <= line_number and in_scope:
                return True
        return name in self._parameters

    def assigned_at(self, line_number: int) -> set[str]:
        return {assignment.name for assignment in self._assignments if assignment.line == line_number}

    def shows(self, line_number: int) -> bool:
        return line_number in self._lines

    def listing(self, line_number: int | None) -> Listing:
        """With a line of the file lit or, if that one is left out, the last before it."""
        text = "\n".join(self._lines.values())
        if line_number is None:
            return Listing(text)
        lit = max(sum(number <= line_number for number in self._lines), 1)
        return Listing(text, lit=(lit, lit))


def _is_for_watching(expression: ast.expr) -> bool:
    """A docstring, a `yield` that marks a step, or a call of `record_step`."""
    if isinstance(expression, ast.Call):
        return ast.unparse(expression.func) == "record_step"
    return isinstance(expression, ast.Constant | ast.Yield)


def _assignments_in(node: ast.AST, loop: range | None) -> Iterator[_Assignment]:
    if isinstance(node, ast.For):
        loop = range(node.lineno, (node.end_lineno or 0) + 1)
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield _Assignment(node.id, node.lineno, loop)
    for child in ast.iter_child_nodes(node):
        yield from _assignments_in(child, loop)
