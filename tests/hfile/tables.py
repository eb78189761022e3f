"""Putting cells into the sandbox's tables, and getting them back."""

import uuid
from itertools import groupby

import pyarrow as pa

from raybulk.hbase import hfile
from raybulk.hbase.model import Cell, CellType, Table, TableName
from raybulk.hbase.reading.source import plan_table
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc.cells import encode_cells
from raybulk.job.scanning import Scanning
from tests.hfile.samples import order

_TYPES = {kind.name.title().replace("_", ""): kind for kind in CellType}


def create(cluster, name, families, splits=(), **attributes):
    table = Table(TableName.parse(name), {family.name: family for family in families}, attributes)
    cluster.admin.create_table(table, splits)
    return table.name


def _mutation_of(cell):
    return cell.row, cell.type != CellType.PUT


def mutate(cluster, region, cells):
    """Neighbouring cells of a row make one Put or Delete. Returns the failures by index."""
    batch = pb.MultiCall.Batch()
    for index, ((row, is_delete), group) in enumerate(groupby(cells, _mutation_of)):
        kind = pb.Mutation.DELETE if is_delete else pb.Mutation.PUT
        batch.actions.add(index=index, mutation=pb.Mutation(row=row, kind=kind, cell_count=len(list(group))))
    return cluster.mutate(region, batch.SerializeToString(), encode_cells(cells))


def put(cluster, table, cells):
    """As Puts and Deletes, so that HBase writes the files."""
    for region in cluster.regions(table):
        inside = sorted((cell for cell in cells if region.contains(cell.row)), key=_mutation_of)
        assert not (inside and mutate(cluster, region, inside))


def bulk_load(cluster, table, cells, folder, options=None):
    """As files of ours. `options` are by family."""
    for region in cluster.regions(table):
        inside = sorted(
            (cell for cell in cells if region.contains(cell.row)), key=lambda c: (c.family, order(c))
        )
        files = []
        for family, of_family in groupby(inside, lambda cell: cell.family.decode()):
            path = folder / uuid.uuid4().hex
            hfile.write(str(path), family.encode(), of_family, (options or {}).get(family, {"tags": True}))
            files.append((family, path.as_uri()))
        if files:
            token = cluster.prepare_bulk_load(region)
            assert cluster.bulk_load(region, files, token, copy=True)
            cluster.cleanup_bulk_load(region, token)


def as_cells(records):
    return [
        Cell(**record | {"family": record["family"].encode(), "type": _TYPES[record["type"]]})
        for record in records
    ]


def splits_of(source, split_bytes=1 << 30, is_copy=False, **settings):
    return plan_table(str(source), Scanning(**settings), is_copy=is_copy, split_bytes=lambda _: split_bytes)


def read_records(source, **settings):
    """Without Ray."""
    batches = (batch.data for split in splits_of(source, **settings) for batch in split.read())
    return [record for batch in batches for record in pa.record_batch(batch).to_pylist()]


def read_cells(source, **settings):
    return as_cells(read_records(source, **settings))
