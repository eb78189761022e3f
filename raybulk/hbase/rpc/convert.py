"""Between the model's values and the protocol's messages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from raybulk.hbase.model import Family, Region, Selection, Server, Table, TableName
from raybulk.hbase.rpc import hbase_pb2 as pb

# Attributes are text by convention only: a family's wrapped encryption key, for one, is not.
_KEEP_BYTES = "surrogateescape"
_WHOLE_NAME = 1
_ENCODED_NAME = 2
_DOT_MATCHES_ALL = 32


def to_server(name: pb.ServerName) -> Server | None:
    return Server(name.host, name.port, name.start_code) if name.host else None


def to_table_name(name: pb.TableName) -> TableName:
    return TableName(name.namespace, name.qualifier)


def to_table(schema: pb.TableSchema) -> Table:
    families = {
        family.name: Family(family.name, _to_dict(family.attributes), _to_dict(family.configuration))
        for family in schema.families
    }
    return Table(
        to_table_name(schema.name), families, _to_dict(schema.attributes), _to_dict(schema.configuration)
    )


def table_name(name: TableName) -> pb.TableName:
    return pb.TableName(namespace=name.namespace, qualifier=name.qualifier)


def table_schema(table: Table) -> pb.TableSchema:
    return pb.TableSchema(
        name=table_name(table.name),
        attributes=_pairs(table.attributes),
        configuration=_pairs(table.configuration),
        families=[
            pb.FamilySchema(
                name=family.name,
                attributes=_pairs(family.attributes),
                configuration=_pairs(family.configuration),
            )
            for family in table.families.values()
        ],
    )


def region_name(region: Region) -> pb.RegionName:
    return pb.RegionName(form=_WHOLE_NAME, name=region.name)


def encoded_region_name(region: Region) -> pb.RegionName:
    return pb.RegionName(form=_ENCODED_NAME, name=region.encoded_name.encode())


def namespace_permission(namespace: str, actions: str) -> pb.Permission:
    """`actions` are letters of RWXCA, as in HBase's shell."""
    held = pb.Permission.OnNamespace(namespace=namespace, actions=map("RWXCA".index, actions))
    return pb.Permission(scope=2, on_namespace=held)


def cluster_permission(actions: str) -> pb.Permission:
    return pb.Permission(scope=1, on_cluster=pb.Permission.OnCluster(actions=map("RWXCA".index, actions)))


def attributes(values: Mapping[str, bytes]) -> list[pb.Pair]:
    return [pb.Pair(name=name.encode(), value=value) for name, value in values.items()]


def select(request: pb.Get | pb.Scan, selection: Selection) -> None:
    request.versions = selection.versions
    request.cache_blocks = False  # a bulk read must not push live readers' blocks out
    for family, qualifiers in selection.columns.items():
        request.columns.add(family=family, qualifiers=qualifiers)
    if selection.time_range:
        request.time_range.start, request.time_range.end = selection.time_range


def scan_filter(first_cells: bool, row_regex: str | None) -> pb.Pair | None:
    filters = []
    if row_regex is not None:
        regex = pb.Regex(pattern=row_regex, flags=_DOT_MATCHES_ALL, charset="UTF-8")
        comparator = _java_filter("RegexStringComparator", regex.SerializeToString())
        rows = pb.RowFilter(comparison=pb.RowFilter.Comparison(operator=2, comparator=comparator))
        filters.append(_java_filter("RowFilter", rows.SerializeToString()))
    if first_cells:
        filters.append(_java_filter("FirstKeyOnlyFilter", b""))
    if len(filters) < 2:  # a list slows the server's scan
        return filters[0] if filters else None
    both = pb.FilterList(operator=1, filters=filters)
    return _java_filter("FilterList", both.SerializeToString())


def _java_filter(name: str, settings: bytes) -> pb.Pair:
    return pb.Pair(name=f"org.apache.hadoop.hbase.filter.{name}".encode(), value=settings)


def _to_dict(pairs: Iterable[pb.Pair]) -> dict[str, str]:
    return {pair.name.decode(errors=_KEEP_BYTES): pair.value.decode(errors=_KEEP_BYTES) for pair in pairs}


def _pairs(values: Mapping[str, str]) -> list[pb.Pair]:
    return [
        pb.Pair(name=name.encode(errors=_KEEP_BYTES), value=value.encode(errors=_KEEP_BYTES))
        for name, value in values.items()
    ]
