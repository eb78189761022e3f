"""Makes a manifest's files ready for the servers: checked, within one region each, and theirs to take."""

from __future__ import annotations

import os
import stat
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from raybulk.errors import InputError
from raybulk.hbase import hfile
from raybulk.hbase.load.cutting import copy, cut, splits_within
from raybulk.hbase.load.families import ZSTD_FORMS, Codecs
from raybulk.hbase.load.layout import Layout
from raybulk.hbase.load.ledger import Ledger, Samples, Staged
from raybulk.hbase.load.read_back import READ_BACK_CELLS
from raybulk.hbase.load.samples import take_samples
from raybulk.hbase.load.staging import default_staging, make_private_folder, on_cluster
from raybulk.hbase.model import TableName
from raybulk.run.documents import storage_errors
from raybulk.storage import Entry, is_local, join, storage_for
from raybulk.target import DataFile
from raybulk.threads import in_threads

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster
    from raybulk.job.job import Job
    from raybulk.run.journal import Journal
    from raybulk.run.manifest import Manifest

_FEWEST_SAMPLES = 2


class Intake:
    def __init__(
        self, cluster: Cluster, table: TableName, job: Job, journal: Journal, manifest: Manifest
    ) -> None:
        self._cluster, self._job, self._manifest = cluster, job, manifest
        self._layout = Layout.from_json(manifest.layout)
        self._staging = self._layout.staging or default_staging(cluster)
        self._work_name = f"{manifest.run_id}-{table.namespace}-{table.qualifier}"
        self._total_size = sum(file.size for file in manifest.files)
        self._in_place = on_cluster(cluster, manifest.folder) if manifest.disposable or job.move else None
        self._names = Counter((file.family, file.path.rpartition("/")[2]) for file in manifest.files)
        self._not_ours: set[Staged] = set()
        self.ledger = Ledger(journal, table, manifest, self._in_place or manifest.folder)

    def check(self, just_checked: bool) -> None:
        """Reads every waiting file, but those that were `just_checked` and have not been touched since."""
        depth = self._job.file_check

        def check_one(staged: Staged) -> None:
            with storage_errors(f"read {staged.url}"):
                found = storage_for(staged.url).stat(staged.url)
            if found is None:
                raise InputError(f"{staged.url} is missing, and was never loaded")
            if found.size != staged.file.size:
                raise InputError(
                    f"{staged.url} has {found.size:,} bytes, not the {staged.file.size:,} it had"
                )
            if not self._manifest.disposable and not self._may_hand_over(found):
                self._not_ours.add(staged)
            is_untouched = found.modified_ns == staged.file.modified_ns
            if depth == "trailer" or (just_checked and is_untouched):
                return
            if depth == "full" or (staged.file.path == staged.origin and not is_untouched):
                check_contents(staged)
            else:
                hfile.check_checksums(staged.url)

        in_threads(check_one, list(self.ledger.pending.values()))

    def fit(self, splits: Sequence[bytes], files: Collection[Staged]) -> None:
        """Puts copies in the place of those of `files` that a server could not, or must not, take."""
        for staged in () if self._job.recut else files:
            if splits_within(staged.file, splits):
                raise InputError(f"{staged.url} spans several regions, and recut is off")
        codecs = self._codec_changes(files)
        unfit = [
            staged
            for staged in files
            if splits_within(staged.file, splits) or not self._is_ours(staged) or staged in codecs
        ]

        def cut_one(staged: Staged, folder: str) -> list[DataFile]:
            block_size = self._layout.table.families[staged.file.family].block_size
            return cut(staged, splits, folder, block_size, codecs.get(staged))

        self._replace(unfit, cut_one)

    def copy_from(self, urls: Mapping[Staged, str]) -> None:
        """For files that are now at other URLs, and must stay there."""
        self._replace(list(urls), lambda staged, folder: [copy(urls[staged], staged.file, folder)])

    def _replace(self, files: Sequence[Staged], make: Callable[[Staged, str], list[DataFile]]) -> None:
        if not files:
            return
        folder = make_private_folder(self._cluster, self._staging, self._work_name)
        made = in_threads(lambda staged: make(staged, folder), files)
        pieces = {staged.file.path: new for staged, new in zip(files, made, strict=True)}
        samples = self._sample([Staged(folder, file, "") for new in made for file in new])
        self.ledger.record_cut(folder, pieces, samples)

    def missing_samples(self) -> Samples:
        ledger = self.ledger
        return self._sample([staged for path, staged in ledger.pending.items() if path not in ledger.samples])

    def remove_copies(self) -> None:
        _delete(join(self._staging, self._work_name))

    def remove_originals(self) -> None:
        """Finishes a move: the servers took only copies of these."""
        copied = {staged.origin for staged in self.ledger.loaded if staged.file.path != staged.origin}
        in_threads(_delete, [join(self._manifest.folder, path) for path in copied])

    def _is_ours(self, staged: Staged) -> bool:
        """A token's folder knows a file by its family and name alone, and Hadoop's paths have no colon."""
        if staged.file.path != staged.origin:
            return True
        is_plain = self._names[staged.file.family, staged.name] == 1 and ":" not in staged.file.path
        return self._in_place is not None and is_plain and staged not in self._not_ours

    def _may_hand_over(self, file: Entry) -> bool:
        """Acting as us, a server asks for write access to a file and then changes its mode."""
        us = str(os.getuid()) if is_local(file.url) else self._cluster.user
        return file.mode is None or (file.owner == us and bool(file.mode & stat.S_IWUSR))

    def _codec_changes(self, files: Collection[Staged]) -> dict[Staged, str]:
        """Files from elsewhere may have the form of ZSTD that these servers cannot read."""
        foreign = [staged for staged in files if staged.file.path == staged.origin]
        if self._manifest.disposable or not foreign or not (form := Codecs(self._cluster).zstd):
            return {}
        found = in_threads(lambda staged: hfile.metadata(staged.url).options["compression"], foreign)
        return {
            staged: form
            for staged, codec in zip(foreign, found, strict=True)
            if codec in ZSTD_FORMS and codec != form
        }

    def _sample(self, files: Sequence[Staged]) -> Samples:
        def sample_one(staged: Staged) -> Samples:
            share = -(-READ_BACK_CELLS * staged.file.size // self._total_size)
            return {staged.file.path: take_samples(staged.url, max(_FEWEST_SAMPLES, share))}

        return {path: samples for one in in_threads(sample_one, files) for path, samples in one.items()}


def check_contents(staged: Staged) -> None:
    """Sound checksums do not show that a file is still the same one."""
    found, file = hfile.check(staged.url), staged.file
    is_same = (found.first_row, found.last_row, found.cells) == (file.first_key, file.last_key, file.cells)
    if not is_same or (file.rows and found.digest != file.digest):
        raise InputError(f"{staged.url} no longer holds the cells that the manifest lists for it")


def _delete(url: str) -> None:
    with storage_errors(f"remove {url}"):
        storage_for(url).delete(url)
