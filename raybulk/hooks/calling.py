"""Calls a hook on a worker: Arrow in, Arrow out, whatever form the hook prefers."""

from __future__ import annotations

import pickle
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raybulk.errors import InputError
from raybulk.sources.fields import select_fields
from raybulk.sources.records import RecordBatch

if TYPE_CHECKING:
    import pyarrow as pa

    from raybulk.hooks.loading import Function
    from raybulk.sources.base import Batch


class HookError(InputError):
    """The user's function raised, or returned something that is not rows."""


@dataclass(frozen=True)
class Hook:
    role: str  # map or reduce
    packed: bytes
    batch_format: str
    # What the next stage needs of the hook's output.
    named: Sequence[str]
    others: bool

    @cached_property
    def _function(self) -> Function:
        function: Function = pickle.loads(self.packed)
        return function

    def __call__(self, batch: Batch, origin: str) -> Iterator[Batch]:
        import pyarrow as pa

        if batch.data.num_rows:
            given = self.convert(pa.Table.from_batches([pa.record_batch(batch.data)]))
            yield from self.batches(
                self.results(given, origin), f"the {self.role} hook's output for {origin}"
            )

    def convert(self, table: pa.Table) -> Any:
        if self.batch_format == "pandas":
            import pandas as pd

            return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
        return table.to_pylist() if self.batch_format == "rows" else table

    def results(self, given: Any, origin: object) -> Iterator[Any]:
        """What the function returns, or each thing that it yields."""
        try:
            result = self._function(given)
            if result is None and self.role == "map":
                raise HookError("the map hook returned None; return the batch, or [] for no rows")
            yield from result if isinstance(result, Iterator) else [result]
        except HookError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = frames[min(1, len(frames) - 1)]
            cause = f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
            raise HookError(f"the {self.role} hook failed on {origin}: {cause}") from None

    def batches(self, results: Iterator[Any], origin: str) -> Iterator[Batch]:
        from raybulk.hooks.tables import as_tables

        for table in as_tables(results, origin):
            for data in table.to_batches():
                if data.num_rows:
                    yield RecordBatch(
                        select_fields(data, self.named, others=self.others, origin=origin), origin
                    )
