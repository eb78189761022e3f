"""Several tables of one cluster as one `Target`. A sort key's first byte is the number of its table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from raybulk import mapping
from raybulk.errors import InputError, UsageError
from raybulk.hbase.model import TableName
from raybulk.hbase.url import TableUrl
from raybulk.mapping.spec import table_names
from raybulk.mapping.writers import SeveralWriters
from raybulk.run.manifest import read_build
from raybulk.run.plan import names_in
from raybulk.storage import join
from raybulk.target import Check, DataFile, DirectWriting, KeySample, WriterFactory

if TYPE_CHECKING:
    from raybulk.hbase.target import HBaseTarget
    from raybulk.job.job import Job
    from raybulk.mapping import CellFacts, CellFormat
    from raybulk.run.folder import RunFolder
    from raybulk.run.manifest import Manifest


def _folder(name: TableName) -> str:
    return f"{name.namespace}/{name.qualifier}"


def _url(to: str | None, name: TableName, names: Sequence[TableName]) -> str | None:
    """`to` names the cluster, alone or with any of the job's tables."""
    if to is None:
        return None
    place, mark, options = to.partition("?")
    if "://" in place and not place.partition("://")[2].partition("/")[2]:
        to = f"{place.removesuffix('/')}/{name}{mark}{options}"
    url = TableUrl.parse(to)
    if url.table not in names:
        raise UsageError(f"to names the table {url.table}, which is not among tables; name only the cluster")
    return str(url.with_table(name))


def _share(manifest: Manifest, name: TableName) -> Manifest:
    """As if the run had written only this table."""
    prefix = f"{_folder(name)}/"
    files = [
        replace(file, path=file.path.removeprefix(prefix))
        for file in manifest.files
        if file.path.startswith(prefix)
    ]
    layout = manifest.layout["tables"][str(name)]
    return replace(manifest, folder=join(manifest.folder, _folder(name)), files=files, layout=layout)


class SeveralTables:
    def __init__(self, job: Job, started_ms: int, kind: type[HBaseTarget]) -> None:
        if job.replace:
            raise UsageError("replace applies to one table, not to several")
        self._job, self._started_ms, self._kind = job, started_ms, kind
        self._names = table_names(job)
        self._has_surveyed = False
        self._targets: dict[TableName, HBaseTarget] = {}  # none in a process that resumes the run

    @cached_property
    def format(self) -> CellFormat:
        return mapping.cell_format(self._job, self._started_ms)

    @property
    def named_fields(self) -> Sequence[str]:
        return self.format.named_fields

    @property
    def takes_other_fields(self) -> bool:
        return self.format.takes_other_fields

    def _target(self, name: TableName, cells: CellFormat | None = None) -> HBaseTarget:
        return self._kind(self._job, self._started_ms, _url(self._job.to, name, self._names), cells)

    def _checks(self, check: Callable[[HBaseTarget], list[Check]]) -> list[Check]:
        return [
            replace(found, name=f"{found.name} ({name})")
            for name, target in self._targets.items()
            for found in check(target)
        ]

    def plan(self) -> list[Check]:
        if not self._has_surveyed:
            for number, name in enumerate(self._names):
                self._targets[name] = self._target(name, replace(self.format, table=number))
        return self._checks(lambda target: target.plan())

    def prepare_staging(self, run_id: str) -> str:
        [folder] = {target.prepare_staging(run_id) for target in self._targets.values()}
        return folder

    def check_facts(self, facts: CellFacts) -> list[Check]:
        return self._checks(lambda target: target.check_facts(facts))

    def boundaries(self, sample: KeySample) -> list[bytes]:
        edges = []
        for number, target in enumerate(self._targets.values()):
            keys = [key for key in sample.keys if key[0] == number]
            share = KeySample(keys, sample.total_bytes * len(keys) // max(1, len(sample.keys)))
            edges += [target.format.sort_key(b""), *target.boundaries(share)]
        return edges[1:]

    def writers(self, facts: CellFacts) -> WriterFactory:
        return SeveralWriters(
            {_folder(name): target.writers(facts) for name, target in self._targets.items()}
        )

    def senders(self, facts: CellFacts, writers: int) -> WriterFactory:
        # A new table that got no cells has no family, and cannot be made.
        return SeveralWriters(
            {
                _folder(name): cast(DirectWriting, target).senders(facts, writers)
                if target.table.families
                else target.writers(facts)
                for name, target in self._targets.items()
            }
        )

    def layout(self) -> dict[str, Any]:
        targets = self._targets.items()
        return {"tables": {str(name): target.layout() for name, target in targets if target.table.families}}

    def survey(self, folder: str) -> list[DataFile]:
        built = read_build(folder)
        held = self._listed(built) if built else self._subfolders(folder)
        if strangers := [name for name in held if name not in self._names]:
            raise InputError(f"{folder} holds the table {strangers[0]}, which is not among tables")
        self._has_surveyed, files = True, []
        for name in held:
            share = _share(built, name) if built else None
            if share is None or share.files:
                self._targets[name] = target = self._target(name)
                found = target.survey(join(folder, _folder(name)), share)
                files += [replace(file, path=f"{_folder(name)}/{file.path}") for file in found]
        return files

    @staticmethod
    def _subfolders(folder: str) -> list[TableName]:
        def shown(names: Iterable[str]) -> list[str]:
            return sorted(name for name in names if name != "_SUCCESS" and not name.startswith("."))

        if unfinished := [name for name in names_in(folder) if name.startswith(("_temporary", "_raybulk"))]:
            raise InputError(f"the job that writes {folder} has not finished: {unfinished[0]} is there")
        spaces = shown(names_in(folder))
        return [TableName(space, name) for space in spaces for name in shown(names_in(join(folder, space)))]

    @staticmethod
    def _listed(manifest: Manifest) -> list[TableName]:
        if "tables" not in manifest.layout:
            raise InputError(f"{manifest.folder} was built for one table; leave out tables")
        return list(map(TableName.parse, manifest.layout["tables"]))

    def _shares(self, manifest: Manifest) -> Iterator[tuple[TableName, HBaseTarget, Manifest]]:
        for name in self._listed(manifest):
            yield name, self._targets.get(name) or self._target(name), _share(manifest, name)

    def commit(self, run: RunFolder, manifest: Manifest, advance: Callable[[int], None]) -> dict[str, Any]:
        shares = self._shares(manifest)
        return {"tables": {str(name): target.commit(run, share, advance) for name, target, share in shares}}

    def read_back(self, run: RunFolder, manifest: Manifest) -> dict[str, Any]:
        shares = self._shares(manifest)
        return {
            "read_back": {
                str(name): target.read_back(run, share)["read_back"] for name, target, share in shares
            }
        }

    def may_have_loaded(self, run: RunFolder) -> bool:
        return any(entry["step"] == "prepared" for entry in run.journal.entries())

    def abort(self, run: RunFolder, manifest: Manifest | None) -> None:
        for _, target, share in self._shares(manifest) if manifest else ():
            target.abort(run, share)
