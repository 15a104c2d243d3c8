"""The runtime of a copy whose functions have faulty forms. It has pytest, unittest and Django run each test again with
one fault after another turned on, and writes down how each attempt went. `trials.rs` has the plan and the journal.

The changed files import it, so it needs no place on the runner's command line.
"""

from __future__ import annotations

import contextlib
import copy
import json
import os
import signal
import sys
import threading
import time
import types
import unittest
from os import getpid, write
from time import process_time
from typing import Any, Callable, Iterator

FOLDER = os.path.dirname(__file__)
# A program that a test starts has this set. It turns no fault on, and examines no tests of its own.
IN_A_TEST = "LOCKGATE_IN_A_TEST"
# With a fault, a test may work this many times as long as it did before, and `SLACK` seconds more.
PATIENCE = 10
SLACK = 2.0
# The seconds for a test that has not yet run with no fault.
FIRST_ATTEMPT = 5.0

with open(os.path.join(FOLDER, "plan.json"), encoding="utf-8") as plan_file:
    PLAN = json.load(plan_file)
FORMS = PLAN["forms"]
FINISHED = set(PLAN["finished"])
JOURNAL = os.open(os.path.join(FOLDER, "journal.jsonl"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)

codes: dict[int, types.CodeType] = {}
switched: list[tuple[Any, types.CodeType, list[int]]] = []
attempts_of: dict[int, int] = {}


class Now:
    """What runs at this moment: an attempt of a test in the process `tester`, or else code outside any test."""

    tester: int | None = None
    on: list[int] = []
    entered: set[int] = set()


def note(**line: Any) -> None:
    write(JOURNAL, (json.dumps(line) + "\n").encode())


def load(mark: int) -> None:
    note(loaded=mark)


def enter(mark: int) -> None:
    if mark not in Now.entered:
        Now.entered.add(mark)
        if Now.tester != getpid():
            note(outside=mark)


def form(number: int) -> Callable[[Any], None]:
    return lambda function: codes.update({number: function.__code__})


def switch(numbers: list[int]) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        own = function.__code__
        for number in numbers:
            if codes[number].co_freevars == own.co_freevars:
                codes[number] = codes[number].replace(co_name=own.co_name)
            else:
                codes[number] = own
                note(unfit=number)
        switched.append((function, own, numbers))
        put_codes_in_place()
        return function

    return register


def put_codes_in_place() -> None:
    for function, own, numbers in switched:
        function.__code__ = next((codes[number] for number in numbers if number in Now.on), own)


@contextlib.contextmanager
def running(tester: int | None, on: list[int]) -> Iterator[set[int]]:
    outer = Now.tester, Now.on, Now.entered
    Now.tester, Now.on, Now.entered = tester, on, set()
    put_codes_in_place()
    try:
        yield Now.entered
    finally:
        Now.tester, Now.on, Now.entered = outer
        put_codes_in_place()


class Spinning(BaseException):
    """Ends an attempt that a fault has sent into an endless loop."""


@contextlib.contextmanager
def bounded(seconds: float, has_met_a_fault: Callable[[], Any]) -> Iterator[list[bool]]:
    """Counts the processor's time, which a busy machine does not stretch. Gives a list that is empty unless it ran out."""
    cuts: list[bool] = []

    def cut(*_: Any) -> None:
        if has_met_a_fault():
            cuts.append(True)
            raise Spinning

    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield cuts
        return
    signal.signal(signal.SIGVTALRM, cut)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    try:
        yield cuts
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def answer_file(number: int) -> str:
    return os.path.join(FOLDER, f"answered-{FORMS[number]['question']}")


def examine(file: str, outer: list[str], name: str, run: Callable[[], str]) -> None:
    """Follows the plan for one test. `run` runs it, and gives its outcome."""
    test = json.dumps([file, outer, name])
    if test in FINISHED:
        return
    os.environ[IN_A_TEST] = "1"
    # The seconds of its longest attempt that ended by itself, and the processor's in its longest with no fault.
    took = worked = None

    def attempt(on: list[int]) -> tuple[bool, set[int]]:
        nonlocal took, worked
        note(begins={"test": test, "on": on, "took": took})
        started, had_worked = time.monotonic(), process_time()
        limit = FIRST_ATTEMPT if worked is None else PATIENCE * worked + SLACK
        with running(getpid(), on) as entered, bounded(limit, lambda: among(on, entered)) as cuts:
            outcome = run()
        if cuts:
            outcome = "Skipped" if worked is None else "Failed"
        else:
            took = max(took or 0, time.monotonic() - started)
        if not among(on, entered):
            worked = max(worked or 0, process_time() - had_worked)
        note(ends={"test": test, "outcome": outcome, "entered": sorted(entered)})
        if cuts and worked is None:
            # It may only be a slow test.
            attempt([])
            return attempt(on)
        return outcome == "Passed", entered

    def is_open(number: int) -> bool:
        if attempts_of.get(number) == FORMS[number]["limit"]:
            note(spent=number)
            return False
        is_noticed = any(FORMS[other]["question"] == FORMS[number]["question"] for other in noticed)
        return not is_noticed and not os.path.exists(answer_file(number))

    def among(numbers: list[int], marks: set[int] | None) -> list[int]:
        return [number for number in numbers if marks is None or FORMS[number]["mark"] in marks]

    def try_the_groups() -> bool:
        """Gives whether the test has passed each time that it met no fault."""
        nonlocal reached
        for group in PLAN["groups"]:
            on = [number for number in among(group, reached) if is_open(number)]
            if not on and reached is not None:
                continue
            passed, entered = attempt(on)
            met = among(on, entered)
            attempts_of.update({number: attempts_of.get(number, 0) + 1 for number in met})
            if not met:
                reached = entered | (reached or set())
                if not passed:
                    return False
            elif not passed:
                # What a failure leaves behind may fail the next attempt. Where it costs little, that is seen at once.
                if reached is None or took < PLAN["quick"]:
                    passed, reached = attempt([])
                    if not passed:
                        return False
                suspects = among(on, reached)
                noticed.extend(number for number in suspects if suspects == met == [number] or not attempt([number])[0])
        return True

    reached: set[int] | None = None
    noticed: list[int] = []
    if try_the_groups():
        if among(PLAN["hollow"], reached) and not set(noticed) & set(PLAN["hollow"]):
            attempt(PLAN["hollow"])
        if (noticed or PLAN["vouches"]) and attempt([])[0]:
            for number in noticed:
                open(answer_file(number), "w").close()
    note(finished=test)


def join_pytest() -> None:
    from _pytest import fixtures, runner

    run_once, set_up = runner.runtestprotocol, fixtures.FixtureDef.execute

    def run_often(item: Any, log: bool = True, nextitem: Any = None) -> list[Any]:
        if Now.tester is not None:
            return run_once(item, log, nextitem)

        def run() -> str:
            # With its parent as the next item, the fixtures of its class, its module and the session stay.
            outcomes = {report.outcome for report in run_once(item, False, item.parent)}
            outcomes.update(report.outcome for report in subtests)
            subtests.clear()
            return "Failed" if "failed" in outcomes else "Skipped" if "skipped" in outcomes else "Passed"

        class Subtests:
            def pytest_runtest_logreport(self, report: Any) -> None:
                subtests.extend([report] if report.failed else [])

        subtests: list[Any] = []
        listener = Subtests()
        item.config.pluginmanager.register(listener)
        file, *outer = item.parent.nodeid.split("::")
        examine(file, outer, item.name, run)
        item.config.pluginmanager.unregister(listener)
        with contextlib.suppress(Exception):
            item.session._setupstate.teardown_exact(nextitem)
        return []

    def execute(self: Any, request: Any) -> Any:
        # Such a fixture is made once, for many attempts.
        with running(None, []) if self.scope != "function" else contextlib.nullcontext():
            return set_up(self, request)

    runner.runtestprotocol, fixtures.FixtureDef.execute = run_often, execute


def join_unittest() -> None:
    run_suite = unittest.TestSuite.run

    def repeating(call: Callable[..., Any]) -> Callable[..., Any]:
        def run_often(case: Any, *arguments: Any, **named: Any) -> Any:
            if Now.tester is not None:
                return call(case, *arguments, **named)

            def run() -> str:
                result = unittest.TestResult()
                call(copy.copy(case), result)
                is_skipped = result.skipped or result.expectedFailures
                return "Failed" if not result.wasSuccessful() else "Skipped" if is_skipped else "Passed"

            *outer, name = case.id().split(".")
            return examine("", outer, name, run)

        return run_often

    joined: set[type] = set()

    def run(suite: Any, *arguments: Any, **named: Any) -> Any:
        # Django prepares the database in `__call__`. A file that does not load is a case of unittest's own.
        for kind in {type(case) for case in suite if isinstance(case, unittest.TestCase)} - joined:
            if not kind.__module__.startswith("unittest."):
                kind.__call__ = repeating(kind.__call__)
            joined.add(kind)
        return run_suite(suite, *arguments, **named)

    unittest.TestSuite.run = run


if IN_A_TEST not in os.environ:
    join_unittest()
    if "_pytest.runner" in sys.modules:
        join_pytest()
