"""Back-off."""

import random
import time
from collections.abc import Iterator

_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 5.0


def pauses(seconds: float, longest: float = _LONGEST_PAUSE) -> Iterator[None]:
    """Yields at once, then after ever longer sleeps, until `seconds` have passed."""
    deadline = time.monotonic() + seconds
    pause = _FIRST_PAUSE
    yield
    while (left := deadline - time.monotonic()) > 0:
        # The jitter keeps workers that failed together from coming back together.
        time.sleep(min(left, pause * random.uniform(0.75, 1.25)))
        pause = min(pause * 1.6, longest)
        yield
