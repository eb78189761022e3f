"""The rate limit of direct writes."""

import time

_BATCHES_PER_SECOND = 10


class Throttle:
    """One writer's share of the limit. Time spent waiting for a server earns no burst afterwards."""

    def __init__(self, rows_per_second: float | None) -> None:
        self._rate = rows_per_second
        self._free_at = time.monotonic()

    def batch_rows(self, usual: int) -> int:
        """A batch size that keeps the flow even."""
        return usual if self._rate is None else max(1, min(usual, int(self._rate / _BATCHES_PER_SECOND)))

    def wait(self, rows: int) -> None:
        """Returns when `rows` more may be sent."""
        if self._rate is not None:
            now = time.monotonic()
            self._free_at = max(now, self._free_at + rows / self._rate)
            time.sleep(self._free_at - now)
