"""Stand-ins for threads and the clock, so that node code runs in one order and never waits."""

import time

from tests.command.standins import guard
from tests.command.standins.programs import Hang

#: A sleep counts for this long, so that a wait of ten minutes gives up after a few tries.
_SLEEP = 100


class Clock:
    """In place of the module `time`."""

    def __init__(self):
        self._slept = 0

    def __getattr__(self, name):
        return getattr(time, name)

    def monotonic(self):
        return time.monotonic() + self._slept

    def sleep(self, seconds):
        self._slept += _SLEEP
        if node := guard.current():
            node.world.settle()


class Thread:
    """It runs as it is started. One that hangs passes that on to whoever waits for it without a limit."""

    def __init__(self, target, args, daemon):
        self._work, self._hangs = lambda: target(*args), False

    def start(self):
        try:
            self._work()
        except Hang:
            self._hangs = True

    def join(self, timeout):
        if self._hangs and timeout is None:
            raise Hang
