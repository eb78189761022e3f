"""The list of a run's finished files. Nothing is loaded until it is sealed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from raybulk.errors import StorageError
from raybulk.run.documents import read_document
from raybulk.storage import join
from raybulk.target import DataFile

BUILD_MANIFEST = "_manifest.json"  # at the top of a folder that `build` wrote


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

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "files": [file_to_json(file) for file in self.files]}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Manifest":
        return cls(**{**document, "files": [file_from_json(file) for file in document["files"]]})


def read_build(folder: str) -> Manifest | None:
    document = read_document(url := join(folder, BUILD_MANIFEST))
    try:
        return None if document is None else Manifest.from_json(document)
    except (KeyError, TypeError, ValueError):
        raise StorageError(f"{url} is damaged") from None


def file_to_json(file: DataFile) -> dict[str, Any]:
    return {**asdict(file), "first_key": file.first_key.hex(), "last_key": file.last_key.hex()}


def file_from_json(fields: Mapping[str, Any]) -> DataFile:
    decoded: dict[str, Any] = {
        "first_key": bytes.fromhex(fields["first_key"]),
        "last_key": bytes.fromhex(fields["last_key"]),
        "companions": tuple(fields["companions"]),
    }
    return DataFile(**{**fields, **decoded})
