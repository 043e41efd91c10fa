"""Runs a reference traversal in Python's interpreter, as a debugger would, to see its line and variables at each step.

It is the very function that Numba compiled for the ray inspector. Importing this imports Numba.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from viewer.base import progress
from viewer.rendering.hud.side_panel import Moment
from viewer.trees.analysis.ray_log import RayLog
from viewer.trees.records import STEP, Hit
from viewer.trees.trace.intersect import ray_of
from viewer.trees.trace.recording import RayInterval, StepLog, record_step, run_reference
from viewer.trees.tree import Tree
from viewer.views.code.source import Source

#: The interpreter is slow, so a ray is followed for no more steps than this.
MAX_STEPS = 20_000
#: The variables that hold the number of a node.
NODE_VARIABLES = ("node", "child", "parent")
#: The variables that are plumbing, or are shown in another way.
UNLISTED = ("any_hit", "stack", "root", "slack", "first", "index", "size", "item")


class Stop(NamedTuple):
    """Where the traversal stood when it recorded a step."""

    source: Source
    line: int
    variables: dict[str, Any]
    event: int = -1
    node: int = -1


class RayRun:
    """One ray's way through the code."""

    def __init__(self, tree: Tree, log: RayLog) -> None:
        self._log = log
        self._debugger = _Debugger()
        calls = _reference_calls(tree, log)
        self._first_source = self._debugger.source_of(calls[0]["traverse"].py_func.__code__) if calls else None
        with suppress(_TooLong), np.errstate(all="ignore"):
            for call in calls:
                self._debugger.run(call["traverse"], call["tree"], call["rays"], call["hit"])
        # A tree that is made of several takes a step of its own before it starts on them.
        self._steps_before = len(calls) > 1 or (
            self._debugger.finished and len(log.steps) == len(self._debugger.stops) + 1
        )

    def moment(self, taken: int) -> Moment | None:
        """After some of the ray's steps."""
        if not self._first_source:
            return None
        steps = self._log.steps
        stops = self._debugger.stops
        stack = tuple(str(node) for node in self._log.stack(taken).tolist())
        number = min(taken, len(steps)) - 1 - self._steps_before
        if taken >= len(steps) and self._debugger.finished and self._debugger.end:
            end = self._debugger.end
            return Moment(end.source.listing(end.line), _described({"hit": end.variables["hit"]}, 0), stack)
        if number < 0:
            return Moment(self._first_source.listing(0), (), stack)
        step = steps[number + self._steps_before]
        # The interpreter might round differently and go another way. No line is then better than a wrong one.
        if number >= len(stops) or stops[number].event != step["event"]:
            return Moment(self._first_source.listing(None), (), stack)
        stop = stops[number]
        first_node = int(step["node"]) - stop.node  # of the subtree, in a tree that is made of several
        variables = _described(stop.variables, first_node)
        if step["triangle"] >= 0:
            variables = (("triangle", str(step["triangle"])), *variables)
        has_stack = "stack" in stop.variables or bool(stack)
        return Moment(stop.source.listing(stop.line), variables, stack if has_stack else None)


class _TooLong(Exception):
    pass


class _Debugger:
    """Watches the functions that have `traverse` in their names, and stops at each call of `record_step`."""

    def __init__(self) -> None:
        self.stops: list[Stop] = []
        self.end: Stop | None = None
        self.finished = False
        self._sources: dict[CodeType, Source] = {}
        self._lines: dict[FrameType, int] = {}  # the latest line of each running function, the innermost last
        self._record_step = inspect.unwrap(record_step).__code__

    def source_of(self, code: CodeType) -> Source:
        if code not in self._sources:
            self._sources[code] = Source(code)
        return self._sources[code]

    def run(self, traverse: Any, arrays: Any, rays: Any, hit: Hit) -> None:
        ray = _interpreted(ray_of, {})(rays, 0)
        function = _interpreted(traverse, {})
        log = StepLog(np.empty(0, STEP), np.zeros(1, np.int64))
        self.finished = False
        with _tracing(self._on_call):
            function(arrays, ray, hit._replace(t=np.float64(hit.t)), rays.any_hit, log)
        self.finished = True

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if frame.f_code is self._record_step:
            if len(self.stops) == MAX_STEPS:
                raise _TooLong
            progress.report(None)
            step = frame.f_locals
            traversal = next(reversed(self._lines))
            stop = self._stop_in(traversal)
            if frame.f_back is not traversal:  # The line is still running, so what it assigns is not there yet.
                for name in stop.source.assigned_at(stop.line):
                    stop.variables.pop(name, None)
            stop.variables["hit"] = step["hit"]  # A function that it called may have found a nearer one.
            self.stops.append(stop._replace(event=int(step["event"]), node=int(step["interval"].node)))
        elif "traverse" in frame.f_code.co_name:
            self._lines[frame] = frame.f_lineno
            return self._on_line
        return None

    def _on_line(self, frame: FrameType, event: str, returned: Any) -> Any:
        if event == "line" and self.source_of(frame.f_code).shows(frame.f_lineno):
            self._lines[frame] = frame.f_lineno
        elif event == "return":
            self.end = self._stop_in(frame)
            self.end.variables["hit"] = returned
            del self._lines[frame]
        return self._on_line

    def _stop_in(self, frame: FrameType) -> Stop:
        source = self.source_of(frame.f_code)
        line = self._lines[frame]
        variables = {}
        for name, value in frame.f_locals.items():
            if name == "stack" or source.is_in_use(name, line):
                # A list is copied, since the traversal goes on to change it.
                variables[name] = value.copy() if isinstance(value, list) else value
        return Stop(source, line, variables)


def _reference_calls(tree: Tree, log: RayLog) -> list[dict[str, Any]]:
    """The arguments of each call of `run_reference` that the tree makes for this ray."""
    calls = []

    def on_call(frame: FrameType, _event: str, _argument: Any) -> None:
        if frame.f_code is run_reference.__code__:
            calls.append(dict(frame.f_locals))

    with _tracing(on_call):
        tree.steps(log.origin, log.direction, log.reach, log.any_hit, tmin=log.tmin)
    return calls


@contextmanager
def _tracing(on_call: Callable[[FrameType, str, Any], Any]) -> Iterator[None]:
    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(previous)


def _interpreted(kernel: Any, made: dict[Any, FunctionType]) -> FunctionType:
    """A kernel as a plain Python function, which calls other kernels as plain functions too."""
    if kernel not in made:
        original = kernel.py_func
        names = dict(original.__globals__)
        made[kernel] = FunctionType(original.__code__, names, argdefs=original.__defaults__)
        for name in _names_in(original.__code__):
            if hasattr(names.get(name), "py_func"):
                names[name] = _interpreted(names[name], made)
    return made[kernel]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # a comprehension
            yield from _names_in(constant)


def _described(variables: dict[str, Any], first_node: int) -> tuple[tuple[str, str], ...]:
    """The variables that can be said in a few words. The hit comes first, then nodes, then the rest."""
    leading = [name for name in ("hit", "node", "here", "cell") if name in variables]
    rows = []
    for name in dict.fromkeys([*leading, *variables]):
        is_said_already = name in ("t_enter", "t_exit") and "here" in variables
        if name in UNLISTED or is_said_already:
            continue
        value = variables[name]
        words = _in_words(value + first_node if name in NODE_VARIABLES else value, first_node)
        if words:
            rows.append((name, words))
    return tuple(rows)


def _in_words(value: Any, first_node: int) -> str | None:
    value = getattr(value, "interval", value)  # The test of a box stands for its interval.
    if isinstance(value, Hit):
        return f"triangle {value.triangle} at t = {value.t:.4g}" if value.triangle >= 0 else "none yet"
    if isinstance(value, RayInterval):
        span = f"t from {value.t_enter:.3g} to {value.t_exit:.3g}" if value.t_enter <= value.t_exit else "not met"
        return f"node {value.node + first_node}, {span}"
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, float | np.floating):
        return f"{value:.4g}"
    if isinstance(value, list) and value and all(np.isscalar(each) for each in value):
        return "[" + ", ".join(f"{each:.4g}" for each in value) + "]"
    return None
