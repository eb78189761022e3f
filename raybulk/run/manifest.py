"""The list of a run's finished files. Nothing is loaded until it is sealed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from raybulk.errors import InputError
from raybulk.target import DataFile


@dataclass(frozen=True)
class Manifest:
    run_id: str
    folder: str  # the URL that the files' paths are relative to
    files: Sequence[DataFile]
    layout: dict[str, Any]  # from `Target.layout`
    timestamp_ms: int
    counts: dict[str, int]
    disposable: bool  # whether `folder` is the run's own, to be removed after success
    notes: dict[str, Any] = field(default_factory=dict)  # entries for the report

    def require_files(self, found: Sequence[DataFile]) -> list[DataFile]:
        """`found`, with the counts and digests that only the manifest knows. Raises if one is amiss."""
        by_path = {file.path: file for file in found}
        for file in self.files:
            if file.path not in by_path or by_path[file.path].cells not in (0, file.cells):
                raise InputError(f"{self.folder}/{file.path} is missing or is not the file that was built")
            by_path[file.path] = replace(
                by_path[file.path], rows=file.rows, cells=file.cells, digest=file.digest
            )
        return list(by_path.values())

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "files": [file_to_json(file) for file in self.files]}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Manifest":
        return cls(**{**document, "files": [file_from_json(file) for file in document["files"]]})


def file_to_json(file: DataFile) -> dict[str, Any]:
    return {**asdict(file), "first_key": file.first_key.hex(), "last_key": file.last_key.hex()}


def file_from_json(fields: Mapping[str, Any]) -> DataFile:
    decoded: dict[str, Any] = {
        "first_key": bytes.fromhex(fields["first_key"]),
        "last_key": bytes.fromhex(fields["last_key"]),
        "companions": tuple(fields["companions"]),
    }
    return DataFile(**{**fields, **decoded})
