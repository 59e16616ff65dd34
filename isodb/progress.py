"""Notes and progress, on standard error so that results can be piped."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_SECONDS_BETWEEN_LOG_LINES = 30


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar with the time left; a log gets occasional lines."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, disable=not live) as bar:
        task = bar.add_task(description, total=total)
        logged = time.monotonic()

        def advance(amount: float) -> None:
            nonlocal logged
            bar.advance(task, amount)
            if not live and time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
                logged, state = time.monotonic(), bar.tasks[0]
                left = timedelta(seconds=state.time_remaining or 0)
                note(f"{description}: {state.percentage:.0f}%, about {left} left")

        yield advance
