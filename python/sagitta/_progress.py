"""A progress bar for terminals and notebooks."""

import sys
import time
from collections.abc import Callable
from typing import Union

Choice = Union[bool, None, Callable[[int, int], None]]
WIDTH = 30


class Progress:
    """`choice` is a function of (done, total), or whether to draw a bar.

    With None, one is drawn where somebody watches, once a second has passed.
    """

    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._start = time.monotonic()
        self._due = self._start + (0 if choice else 1)
        self._drawn = False
        if choice is None:
            self._choice = "ipykernel" in sys.modules or sys.stderr.isatty()

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        if callable(self._choice):
            self._choice(done, total)
        elif self._choice and (now >= self._due or self._drawn and done == total):
            bar = "#" * (WIDTH * done // max(total, 1))
            line = f"[{bar:{WIDTH}}] {done}/{total} events, {now - self._start:.0f} s"
            print("\r" + line, end="", file=sys.stderr, flush=True)
            self._due, self._drawn = now + 0.2, True

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            print(file=sys.stderr)
