"""One table's share of a run's journal: which files are still to load, and where they may be."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from raybulk.hbase.load.samples import Sample
from raybulk.hbase.model import TableName
from raybulk.run.journal import Journal
from raybulk.run.manifest import Manifest, file_from_json, file_to_json
from raybulk.storage import join
from raybulk.target import DataFile


@dataclass(frozen=True)
class Staged:
    """A file of the manifest, or a copy of some or all of one."""

    folder: str
    file: DataFile
    origin: str  # the path of the manifest's file

    @property
    def url(self) -> str:
        return join(self.folder, self.file.path)

    @property
    def name(self) -> str:
        return self.file.path.rpartition("/")[2]


Samples = Mapping[str, Sequence[Sample]]  # by the file's path


class Ledger:
    """Each change is in the journal before it is in memory, and reading the journal repeats it."""

    def __init__(self, journal: Journal, table: TableName, manifest: Manifest, folder: str) -> None:
        self._journal, self._table = journal, str(table)
        self.pending = {file.path: Staged(folder, file, file.path) for file in manifest.files}
        self.loaded: list[Staged] = []
        self.samples: dict[str, list[Sample]] = {}
        self.tokens: list[str] = []  # those that may still hold files
        self.recut: set[str] = set()
        self.steps: dict[str, dict[str, Any]] = {}  # the last entry of each kind
        for entry in journal.entries():
            if entry.get("table") == self._table:
                self._apply(entry)

    def record(self, step: str, **data: Any) -> None:
        self._journal.append(step, table=self._table, **data)
        self._apply({"step": step, **data})

    def record_cut(self, folder: str, pieces: Mapping[str, Sequence[DataFile]], samples: Samples) -> None:
        """`pieces` take the place of the files whose paths are its keys."""
        listed = {path: [file_to_json(file) for file in files] for path, files in pieces.items()}
        self.record("cut", folder=folder, pieces=listed, samples=_to_json(samples))

    def record_prepared(self, token: str, samples: Samples) -> None:
        self.record("prepared", token=token, samples=_to_json(samples))

    def record_loaded(self, files: Collection[Staged]) -> None:
        if files:
            self.record("loaded", paths=[staged.file.path for staged in files])

    def loaded_samples(self) -> list[Sample]:
        samples = (sample for staged in self.loaded for sample in self.samples[staged.file.path])
        return sorted(samples, key=attrgetter("row"))

    def _apply(self, entry: dict[str, Any]) -> None:
        self.steps[entry["step"]] = entry
        for path, samples in entry.get("samples", {}).items():
            self.samples[path] = [Sample.from_json(sample) for sample in samples]
        match entry["step"]:
            case "cut":
                for path, pieces in entry["pieces"].items():
                    origin = self.pending.pop(path).origin
                    for file in map(file_from_json, pieces):
                        self.pending[file.path] = Staged(entry["folder"], file, origin)
                    if len(pieces) > 1:
                        self.recut.add(origin)
            case "prepared":
                self.tokens.append(entry["token"])
            case "loaded":
                self.loaded += [self.pending.pop(path) for path in entry["paths"]]
            case "cleaned":
                self.tokens.clear()


def _to_json(samples: Samples) -> dict[str, list[list[Any]]]:
    return {path: [sample.to_json() for sample in of_file] for path, of_file in samples.items()}
