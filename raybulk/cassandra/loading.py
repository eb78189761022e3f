"""Gets every file's rows to every replica, and journals what each confirmed."""

from __future__ import annotations

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from raybulk.cassandra.access import Access
from raybulk.cassandra.cluster import Cluster, LiveTable
from raybulk.cassandra.ring import Node, Ring, TokenRange, token_of, without
from raybulk.cassandra.sstable import COMPANIONS, SSTable
from raybulk.cassandra.stream import NodeError, Parcel, Session, session_with
from raybulk.errors import ClusterError, InputError, PartialLoadError
from raybulk.storage import join
from raybulk.target import Check, DataFile
from raybulk.throttle import Throttle

if TYPE_CHECKING:
    from raybulk.job.cassandra import Cassandra
    from raybulk.run.folder import RunFolder
    from raybulk.run.manifest import Manifest

# A session is what a node commits at once, and so the most that a failure wastes.
_SESSION_BYTES = 2**30
_SESSION_FILES = 64
# A node parses each session's files on one thread.
_SESSIONS_PER_NODE = 2
_THREADS = 32
_MOST_RINGS = 5

Shares = dict[Node, list[TokenRange]]


def unreachable_nodes(ring: Ring, access: Access) -> dict[Node, str]:
    """With the cause for each. Raises if that is all of them, or if one has a protocol that is unknown."""

    def probe(node: Node) -> str | None:
        try:
            with session_with(node, access.node_tls) as session:
                session.load_nothing()
        except NodeError as error:
            return str(error)
        return None

    with ThreadPoolExecutor(_THREADS) as pool:
        failed = {
            node: cause for node, cause in zip(ring.nodes, pool.map(probe, ring.nodes), strict=True) if cause
        }
    if len(failed) == len(ring.nodes):
        raise ClusterError(
            f"no node takes a stream on its storage port: {_listed(failed.values())}; "
            "check the firewall and cassandra_tls, or use --mode direct"
        )
    return failed


def check_ring_is_settled(cluster: Cluster) -> Check:
    """A node that is joining has perhaps fetched its ranges already, and would never get these rows."""
    changing = cluster.changing_nodes()
    if changing:
        raise ClusterError(f"the ring is changing: {_listed(changing)}; try again when it has settled")
    if changing is None:
        return Check(
            "ring", "not checked for joining or leaving nodes: system_views.gossip_info is unreadable"
        )
    return Check("ring", "no node is joining, leaving or moving")


def _listed(items: Iterable[str]) -> str:
    return ", ".join(sorted(items))


@dataclass(frozen=True)
class _Delivery:
    file: DataFile
    ranges: list[TokenRange]
    parcel: Parcel


class Loading:
    def __init__(
        self,
        job: Cassandra,
        access: Access,
        run: RunFolder,
        manifest: Manifest,
        advance: Callable[[int], None],
    ) -> None:
        self._job, self._access, self._run, self._manifest, self._advance = (
            job,
            access,
            run,
            manifest,
            advance,
        )
        self._throttle, self._pace_lock = Throttle(job.stream_rate), threading.Lock()
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._held: dict[tuple[str, str], list[Sequence[int]]] = defaultdict(list)  # by node's id and path
        self._awaited: dict[str, int] = {}  # how many nodes have yet to confirm each file
        self._failed: dict[Node, str] = {}
        self._sessions: list[Session] = []
        self._sent = 0

    def load(self, cluster: Cluster) -> dict[str, Any]:
        live = cluster.describe()
        for entry in self._run.journal.entries():
            if entry["step"] == "streamed" and entry["table_id"] == str(live.id):
                for path, ranges in entry["files"].items():
                    self._held[entry["node_id"], path] += ranges
        for rings_seen in range(_MOST_RINGS):
            check_ring_is_settled(cluster)
            ring = cluster.ring()
            missing = {
                file: shares for file in self._manifest.files if (shares := self._missing(live, ring, file))
            }
            if not rings_seen:
                self._awaited = {file.path: len(shares) for file, shares in missing.items()}
                self._advance(len(self._manifest.files) - len(missing))
            if not missing:
                nodes = [str(node) for node in ring.nodes]
                return {"nodes": nodes, "bytes_streamed": self._sent, "ring_changes": max(rings_seen - 1, 0)}
            self._deliver(live, ring, missing)
            # A node confirms a stream even to a table that was dropped meanwhile.
            if cluster.describe().id != live.id:
                raise ClusterError(f"{live.table} was dropped and made again during the load")
        raise ClusterError(f"the ring changed {_MOST_RINGS} times during the load")

    def _missing(self, live: LiveTable, ring: Ring, file: DataFile) -> Shares:
        first, last = (token_of(live.table.partitioner, key) for key in (file.first_key, file.last_key))
        shares = ring.shares(first, last).items()
        return {node: left for node, own in shares if (left := without(own, self._held[node.id, file.path]))}

    def _deliver(self, live: LiveTable, ring: Ring, missing: dict[DataFile, Shares]) -> None:
        self._failed = unreachable_nodes(ring, self._access)
        by_node: dict[Node, list[_Delivery]] = defaultdict(list)
        pool = ThreadPoolExecutor(_THREADS)
        try:
            for deliveries in pool.map(lambda item: self._pack(live, *item), missing.items()):
                for node, delivery in deliveries.items():
                    by_node[node].append(delivery)
            lanes = [[(node, lane) for lane in _lanes(deliveries)] for node, deliveries in by_node.items()]
            self._run.journal.append("streaming", nodes=[str(node) for node in by_node])
            in_turn = [lane for turn in zip_longest(*lanes) for lane in turn if lane]
            list(pool.map(lambda lane: self._send(live, *lane), in_turn))
        except BaseException:
            self._stopped.set()
            for session in list(self._sessions):
                session.interrupt()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        if failed := [cause for node, cause in self._failed.items() if node in by_node]:
            raise PartialLoadError(
                f"not every replica has its rows; these nodes did not confirm: {_listed(failed)}"
            )

    def _pack(self, live: LiveTable, file: DataFile, shares: Shares) -> dict[Node, _Delivery]:
        sstable = SSTable(join(self._manifest.folder, file.path))
        if misfit := sstable.reader.misfit(json.dumps(live.table.classes())):
            raise InputError(f"{sstable.url} does not fit {live.table}: {misfit}")
        if sstable.digest() != file.digest:
            raise InputError(f"{sstable.url} or one of its components has changed since it was written")
        (_, first), (_, last) = sstable.end_keys
        metadata = sstable.metadata()
        # A node refuses a whole SSTable that lacks its indexes' files, and cannot read a newer version.
        whole = not live.has_indexes and sstable.version == "nb" and all(map(sstable.sizes.get, COMPANIONS))
        parcels = {
            node: Parcel(sstable.url, metadata["partitions"], sum(sstable.sizes.values()), None)
            for node, ranges in shares.items()
            if whole and ranges == [(first - 1, last)]
        }
        tokens = sorted({edge for node in shares.keys() - parcels for own in shares[node] for edge in own})
        places = dict(zip(tokens, sstable.locate(tokens) if tokens else (), strict=True))
        for node in shares.keys() - parcels:
            spans = [
                (places[start], places[end]) for start, end in shares[node] if places[start] < places[end]
            ]
            sections = [(start[0], end[0]) for start, end in spans]
            size = sum(end - start for start, end in sections) * file.size // metadata["raw_size"]
            parcels[node] = Parcel(
                sstable.url, sum(end[1] - start[1] for start, end in spans), size, sections
            )
        return {node: _Delivery(file, shares[node], parcel) for node, parcel in parcels.items()}

    def _send(self, live: LiveTable, node: Node, sessions: list[list[_Delivery]]) -> None:
        for deliveries in sessions:
            if node in self._failed:
                return
            try:
                if parcels := [delivery.parcel for delivery in deliveries if delivery.parcel.partitions]:
                    with session_with(node, self._access.node_tls, self._job.stream_timeout) as session:
                        self._sessions.append(session)
                        session.load(live.id, parcels, self._pace)
            except NodeError as error:
                self._failed[node] = str(error)
                return
            files = {delivery.file.path: delivery.ranges for delivery in deliveries}
            self._run.journal.append(
                "streamed", table_id=str(live.id), node=str(node), node_id=node.id, files=files
            )
            with self._lock:
                for path, ranges in files.items():
                    self._held[node.id, path] += ranges
                    self._awaited[path] = self._awaited.get(path, 0) - 1
                self._advance(sum(self._awaited[path] == 0 for path in files))

    def _pace(self, size: int) -> None:
        with self._pace_lock:
            if self._stopped.is_set():
                raise InterruptedError("the load was stopped")
            self._sent += size
            self._throttle.wait(size)


def _lanes(deliveries: list[_Delivery]) -> list[list[list[_Delivery]]]:
    """One node's deliveries as sessions, in lanes that run side by side."""
    lanes: list[list[list[_Delivery]]] = [[] for _ in range(_SESSIONS_PER_NODE)]
    totals = [0] * _SESSIONS_PER_NODE
    for delivery in deliveries:
        lightest = totals.index(min(totals))
        totals[lightest] += delivery.parcel.size
        sessions = lanes[lightest]
        last = sessions[-1] if sessions else []
        if not last or len(last) == _SESSION_FILES or sum(own.parcel.size for own in last) >= _SESSION_BYTES:
            sessions.append([])
        sessions[-1].append(delivery)
    return lanes
