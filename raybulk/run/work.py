"""A job whose input, hooks and table have passed every check that needs no reading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from raybulk.errors import InputError, UsageError
from raybulk.hooks.calling import Hook
from raybulk.hooks.loading import find_hook, pack_hook
from raybulk.shuffle.reading import bad_row_error
from raybulk.sources.inputs import Input, plan_input

if TYPE_CHECKING:
    from raybulk.job.job import Job
    from raybulk.target import Check, Facts, Target


@dataclass
class Work:
    job: Job
    target: Target
    input: Input
    map: Hook | None
    reduce: Hook | None
    reduce_by: Sequence[str]
    checks: dict[str, str]

    @property
    def needs_sort(self) -> bool:
        """Direct mode needs the sort's runs to read twice, and only its tasks set bad rows aside."""
        job = self.job
        stays_in_order = (
            self.input.is_by_row and self.target.format.keeps_rows and not (self.map or self.reduce)
        )
        # The splits of an input are too coarse a sample for a stated number of regions.
        return not stays_in_order or job.mode != "files" or bool(job.bad_rows_allowed() or job.regions)

    def note(self, checks: Sequence[Check]) -> None:
        self.checks.update((check.name, check.outcome) for check in checks)

    def check_facts(self, facts: Facts) -> None:
        if facts is not None:
            self.note(self.target.check_facts(facts))

    def hook_counts(self) -> Counter[str]:
        """Zeros, which show the report that a hook ran even if it gave no rows."""
        return Counter({f"rows_from_{hook.role}": 0 for hook in (self.map, self.reduce) if hook})

    def require_enough(self, counts: Counter[str], first_bad_row: str | None, rejects: str) -> None:
        """`counts` are of the whole input."""
        offered = counts.get("rows_from_reduce", counts.get("rows_from_map"))
        rows = counts["rows_read"] if offered is None else offered + counts["rows_unparsed"]
        bad, job = counts["rows_rejected"], self.job
        if bad > job.bad_rows_allowed(max(rows, counts["rows_read"])):
            raise too_many_bad_rows(job, bad, first_bad_row, rejects)
        if (good := rows - bad) < job.min_rows:
            found = f"only {good:,} good rows" if good else "no good rows" if bad else "no rows"
            raise InputError(f"the input has {found}, and min_rows is {job.min_rows:,}")


def too_many_bad_rows(job: Job, count: int, first: str | None, folder: str) -> InputError:
    if not job.bad_rows_allowed():
        return bad_row_error(first)
    return InputError(
        f"{count:,} bad rows exceed max_errors ({job.max_errors}){folder}; the first is {first}"
    )


def plan_work(job: Job, data: Any, target: Target, hook_folders: list[str]) -> Work:
    """Each stage is told which fields the next one needs."""
    named, others = target.named_fields, target.takes_other_fields
    reduce = map_hook = None
    reduce_by = job.reduce_by or tuple(dict.fromkeys(part.field for part in job.key if part.field))
    if job.reduce:
        if not reduce_by:
            raise UsageError("reduce needs reduce_by, the fields that group its records")
        reduce = Hook(
            "reduce", pack_hook(find_hook(job.reduce, hook_folders)), job.batch_format, named, others
        )
        named, others = reduce_by, True
    elif job.reduce_by:
        raise UsageError("reduce_by needs a reduce hook")
    if job.map:
        map_hook = Hook("map", pack_hook(find_hook(job.map, hook_folders)), job.batch_format, named, others)
        named, others = (), True
    source = plan_input(job, data, [*named, *job.input_fields], others=others)
    if target.format.needs_order and not (source.has_order or reduce or job.duplicates.by):
        raise UsageError(
            "this source has no order, so first and last need a field to order by, such as last:updated_at"
        )
    if source.open_ended and target.takes_other_fields and job.nulls != "skip" and not (reduce or map_hook):
        raise UsageError(
            f"nulls = {job.nulls} on JSON needs every column named, as rows may leave fields out"
        )
    work = Work(job, target, source, map_hook, reduce, reduce_by, {})
    work.note(target.plan())
    return work
