# mypy: ignore-errors
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Pair(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: bytes
    value: bytes
    def __init__(self, name: _Optional[bytes] = ..., value: _Optional[bytes] = ...) -> None: ...

class Text(_message.Message):
    __slots__ = ("text",)
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...

class TableName(_message.Message):
    __slots__ = ("namespace", "qualifier")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    QUALIFIER_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    qualifier: str
    def __init__(self, namespace: _Optional[str] = ..., qualifier: _Optional[str] = ...) -> None: ...

class ServerName(_message.Message):
    __slots__ = ("host", "port", "start_code")
    HOST_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    START_CODE_FIELD_NUMBER: _ClassVar[int]
    host: str
    port: int
    start_code: int
    def __init__(self, host: _Optional[str] = ..., port: _Optional[int] = ..., start_code: _Optional[int] = ...) -> None: ...

class RegionName(_message.Message):
    __slots__ = ("form", "name")
    FORM_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    form: int
    name: bytes
    def __init__(self, form: _Optional[int] = ..., name: _Optional[bytes] = ...) -> None: ...

class RegionInfo(_message.Message):
    __slots__ = ("id", "table", "start_key", "end_key", "offline", "split", "replica")
    ID_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    START_KEY_FIELD_NUMBER: _ClassVar[int]
    END_KEY_FIELD_NUMBER: _ClassVar[int]
    OFFLINE_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    REPLICA_FIELD_NUMBER: _ClassVar[int]
    id: int
    table: TableName
    start_key: bytes
    end_key: bytes
    offline: bool
    split: bool
    replica: int
    def __init__(self, id: _Optional[int] = ..., table: _Optional[_Union[TableName, _Mapping]] = ..., start_key: _Optional[bytes] = ..., end_key: _Optional[bytes] = ..., offline: bool = ..., split: bool = ..., replica: _Optional[int] = ...) -> None: ...

class FamilySchema(_message.Message):
    __slots__ = ("name", "attributes", "configuration")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    name: str
    attributes: _containers.RepeatedCompositeFieldContainer[Pair]
    configuration: _containers.RepeatedCompositeFieldContainer[Pair]
    def __init__(self, name: _Optional[str] = ..., attributes: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., configuration: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ...) -> None: ...

class TableSchema(_message.Message):
    __slots__ = ("name", "attributes", "families", "configuration")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    FAMILIES_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    name: TableName
    attributes: _containers.RepeatedCompositeFieldContainer[Pair]
    families: _containers.RepeatedCompositeFieldContainer[FamilySchema]
    configuration: _containers.RepeatedCompositeFieldContainer[Pair]
    def __init__(self, name: _Optional[_Union[TableName, _Mapping]] = ..., attributes: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., families: _Optional[_Iterable[_Union[FamilySchema, _Mapping]]] = ..., configuration: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("user", "service", "cell_codec", "version")
    class Version(_message.Message):
        __slots__ = ("text", "url", "revision", "user", "date", "checksum", "major", "minor")
        TEXT_FIELD_NUMBER: _ClassVar[int]
        URL_FIELD_NUMBER: _ClassVar[int]
        REVISION_FIELD_NUMBER: _ClassVar[int]
        USER_FIELD_NUMBER: _ClassVar[int]
        DATE_FIELD_NUMBER: _ClassVar[int]
        CHECKSUM_FIELD_NUMBER: _ClassVar[int]
        MAJOR_FIELD_NUMBER: _ClassVar[int]
        MINOR_FIELD_NUMBER: _ClassVar[int]
        text: str
        url: str
        revision: str
        user: str
        date: str
        checksum: str
        major: int
        minor: int
        def __init__(self, text: _Optional[str] = ..., url: _Optional[str] = ..., revision: _Optional[str] = ..., user: _Optional[str] = ..., date: _Optional[str] = ..., checksum: _Optional[str] = ..., major: _Optional[int] = ..., minor: _Optional[int] = ...) -> None: ...
    USER_FIELD_NUMBER: _ClassVar[int]
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    CELL_CODEC_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    user: Text
    service: str
    cell_codec: str
    version: Hello.Version
    def __init__(self, user: _Optional[_Union[Text, _Mapping]] = ..., service: _Optional[str] = ..., cell_codec: _Optional[str] = ..., version: _Optional[_Union[Hello.Version, _Mapping]] = ...) -> None: ...

class CellBlock(_message.Message):
    __slots__ = ("length",)
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    length: int
    def __init__(self, length: _Optional[int] = ...) -> None: ...

class CallHeader(_message.Message):
    __slots__ = ("id", "method", "has_request", "cells", "priority", "timeout_ms")
    ID_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    HAS_REQUEST_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    id: int
    method: str
    has_request: bool
    cells: CellBlock
    priority: int
    timeout_ms: int
    def __init__(self, id: _Optional[int] = ..., method: _Optional[str] = ..., has_request: bool = ..., cells: _Optional[_Union[CellBlock, _Mapping]] = ..., priority: _Optional[int] = ..., timeout_ms: _Optional[int] = ...) -> None: ...

class ReplyHeader(_message.Message):
    __slots__ = ("id", "failure", "cells")
    class Failure(_message.Message):
        __slots__ = ("java_class", "trace")
        JAVA_CLASS_FIELD_NUMBER: _ClassVar[int]
        TRACE_FIELD_NUMBER: _ClassVar[int]
        java_class: str
        trace: bytes
        def __init__(self, java_class: _Optional[str] = ..., trace: _Optional[bytes] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    id: int
    failure: ReplyHeader.Failure
    cells: CellBlock
    def __init__(self, id: _Optional[int] = ..., failure: _Optional[_Union[ReplyHeader.Failure, _Mapping]] = ..., cells: _Optional[_Union[CellBlock, _Mapping]] = ...) -> None: ...

class ServerAt(_message.Message):
    __slots__ = ("server",)
    SERVER_FIELD_NUMBER: _ClassVar[int]
    server: ServerName
    def __init__(self, server: _Optional[_Union[ServerName, _Mapping]] = ...) -> None: ...

class MetaLocations(_message.Message):
    __slots__ = ("replicas",)
    class Location(_message.Message):
        __slots__ = ("region", "server")
        REGION_FIELD_NUMBER: _ClassVar[int]
        SERVER_FIELD_NUMBER: _ClassVar[int]
        region: RegionInfo
        server: ServerName
        def __init__(self, region: _Optional[_Union[RegionInfo, _Mapping]] = ..., server: _Optional[_Union[ServerName, _Mapping]] = ...) -> None: ...
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    replicas: _containers.RepeatedCompositeFieldContainer[MetaLocations.Location]
    def __init__(self, replicas: _Optional[_Iterable[_Union[MetaLocations.Location, _Mapping]]] = ...) -> None: ...

class Columns(_message.Message):
    __slots__ = ("family", "qualifiers")
    FAMILY_FIELD_NUMBER: _ClassVar[int]
    QUALIFIERS_FIELD_NUMBER: _ClassVar[int]
    family: bytes
    qualifiers: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, family: _Optional[bytes] = ..., qualifiers: _Optional[_Iterable[bytes]] = ...) -> None: ...

class TimeRange(_message.Message):
    __slots__ = ("start", "end")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    start: int
    end: int
    def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

class Get(_message.Message):
    __slots__ = ("row", "columns", "time_range", "versions", "cache_blocks")
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    TIME_RANGE_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    CACHE_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    row: bytes
    columns: _containers.RepeatedCompositeFieldContainer[Columns]
    time_range: TimeRange
    versions: int
    cache_blocks: bool
    def __init__(self, row: _Optional[bytes] = ..., columns: _Optional[_Iterable[_Union[Columns, _Mapping]]] = ..., time_range: _Optional[_Union[TimeRange, _Mapping]] = ..., versions: _Optional[int] = ..., cache_blocks: bool = ...) -> None: ...

class Scan(_message.Message):
    __slots__ = ("columns", "attributes", "start", "stop", "filter", "time_range", "versions", "cache_blocks", "max_reply_bytes", "include_start", "include_stop")
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    TIME_RANGE_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    CACHE_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    MAX_REPLY_BYTES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_START_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_STOP_FIELD_NUMBER: _ClassVar[int]
    columns: _containers.RepeatedCompositeFieldContainer[Columns]
    attributes: _containers.RepeatedCompositeFieldContainer[Pair]
    start: bytes
    stop: bytes
    filter: Pair
    time_range: TimeRange
    versions: int
    cache_blocks: bool
    max_reply_bytes: int
    include_start: bool
    include_stop: bool
    def __init__(self, columns: _Optional[_Iterable[_Union[Columns, _Mapping]]] = ..., attributes: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., start: _Optional[bytes] = ..., stop: _Optional[bytes] = ..., filter: _Optional[_Union[Pair, _Mapping]] = ..., time_range: _Optional[_Union[TimeRange, _Mapping]] = ..., versions: _Optional[int] = ..., cache_blocks: bool = ..., max_reply_bytes: _Optional[int] = ..., include_start: bool = ..., include_stop: bool = ...) -> None: ...

class FilterList(_message.Message):
    __slots__ = ("operator", "filters")
    OPERATOR_FIELD_NUMBER: _ClassVar[int]
    FILTERS_FIELD_NUMBER: _ClassVar[int]
    operator: int
    filters: _containers.RepeatedCompositeFieldContainer[Pair]
    def __init__(self, operator: _Optional[int] = ..., filters: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ...) -> None: ...

class Regex(_message.Message):
    __slots__ = ("pattern", "flags", "charset")
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    CHARSET_FIELD_NUMBER: _ClassVar[int]
    pattern: str
    flags: int
    charset: str
    def __init__(self, pattern: _Optional[str] = ..., flags: _Optional[int] = ..., charset: _Optional[str] = ...) -> None: ...

class RowFilter(_message.Message):
    __slots__ = ("comparison",)
    class Comparison(_message.Message):
        __slots__ = ("operator", "comparator")
        OPERATOR_FIELD_NUMBER: _ClassVar[int]
        COMPARATOR_FIELD_NUMBER: _ClassVar[int]
        operator: int
        comparator: Pair
        def __init__(self, operator: _Optional[int] = ..., comparator: _Optional[_Union[Pair, _Mapping]] = ...) -> None: ...
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    comparison: RowFilter.Comparison
    def __init__(self, comparison: _Optional[_Union[RowFilter.Comparison, _Mapping]] = ...) -> None: ...

class ScanCall(_message.Message):
    __slots__ = ("region", "scan", "scanner", "rows", "close", "sequence", "takes_partial_rows", "takes_heartbeats")
    REGION_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    SCANNER_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    CLOSE_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    TAKES_PARTIAL_ROWS_FIELD_NUMBER: _ClassVar[int]
    TAKES_HEARTBEATS_FIELD_NUMBER: _ClassVar[int]
    region: RegionName
    scan: Scan
    scanner: int
    rows: int
    close: bool
    sequence: int
    takes_partial_rows: bool
    takes_heartbeats: bool
    def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., scan: _Optional[_Union[Scan, _Mapping]] = ..., scanner: _Optional[int] = ..., rows: _Optional[int] = ..., close: bool = ..., sequence: _Optional[int] = ..., takes_partial_rows: bool = ..., takes_heartbeats: bool = ...) -> None: ...

class ScanReply(_message.Message):
    __slots__ = ("cells_per_row", "scanner", "more_in_table", "row_is_partial", "more_in_region")
    CELLS_PER_ROW_FIELD_NUMBER: _ClassVar[int]
    SCANNER_FIELD_NUMBER: _ClassVar[int]
    MORE_IN_TABLE_FIELD_NUMBER: _ClassVar[int]
    ROW_IS_PARTIAL_FIELD_NUMBER: _ClassVar[int]
    MORE_IN_REGION_FIELD_NUMBER: _ClassVar[int]
    cells_per_row: _containers.RepeatedScalarFieldContainer[int]
    scanner: int
    more_in_table: bool
    row_is_partial: _containers.RepeatedScalarFieldContainer[bool]
    more_in_region: bool
    def __init__(self, cells_per_row: _Optional[_Iterable[int]] = ..., scanner: _Optional[int] = ..., more_in_table: bool = ..., row_is_partial: _Optional[_Iterable[bool]] = ..., more_in_region: bool = ...) -> None: ...

class Mutation(_message.Message):
    __slots__ = ("row", "kind", "attributes", "durability", "cell_count")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        PUT: _ClassVar[Mutation.Kind]
        DELETE: _ClassVar[Mutation.Kind]
    PUT: Mutation.Kind
    DELETE: Mutation.Kind
    ROW_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    DURABILITY_FIELD_NUMBER: _ClassVar[int]
    CELL_COUNT_FIELD_NUMBER: _ClassVar[int]
    row: bytes
    kind: Mutation.Kind
    attributes: _containers.RepeatedCompositeFieldContainer[Pair]
    durability: int
    cell_count: int
    def __init__(self, row: _Optional[bytes] = ..., kind: _Optional[_Union[Mutation.Kind, str]] = ..., attributes: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., durability: _Optional[int] = ..., cell_count: _Optional[int] = ...) -> None: ...

class MultiCall(_message.Message):
    __slots__ = ("batches",)
    class Action(_message.Message):
        __slots__ = ("index", "mutation", "get")
        INDEX_FIELD_NUMBER: _ClassVar[int]
        MUTATION_FIELD_NUMBER: _ClassVar[int]
        GET_FIELD_NUMBER: _ClassVar[int]
        index: int
        mutation: Mutation
        get: Get
        def __init__(self, index: _Optional[int] = ..., mutation: _Optional[_Union[Mutation, _Mapping]] = ..., get: _Optional[_Union[Get, _Mapping]] = ...) -> None: ...
    class Batch(_message.Message):
        __slots__ = ("region", "actions")
        REGION_FIELD_NUMBER: _ClassVar[int]
        ACTIONS_FIELD_NUMBER: _ClassVar[int]
        region: RegionName
        actions: _containers.RepeatedCompositeFieldContainer[MultiCall.Action]
        def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., actions: _Optional[_Iterable[_Union[MultiCall.Action, _Mapping]]] = ...) -> None: ...
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    batches: _containers.RepeatedCompositeFieldContainer[MultiCall.Batch]
    def __init__(self, batches: _Optional[_Iterable[_Union[MultiCall.Batch, _Mapping]]] = ...) -> None: ...

class MultiReply(_message.Message):
    __slots__ = ("batches",)
    class Row(_message.Message):
        __slots__ = ("cell_count",)
        CELL_COUNT_FIELD_NUMBER: _ClassVar[int]
        cell_count: int
        def __init__(self, cell_count: _Optional[int] = ...) -> None: ...
    class Outcome(_message.Message):
        __slots__ = ("index", "row", "failure")
        INDEX_FIELD_NUMBER: _ClassVar[int]
        ROW_FIELD_NUMBER: _ClassVar[int]
        FAILURE_FIELD_NUMBER: _ClassVar[int]
        index: int
        row: MultiReply.Row
        failure: Pair
        def __init__(self, index: _Optional[int] = ..., row: _Optional[_Union[MultiReply.Row, _Mapping]] = ..., failure: _Optional[_Union[Pair, _Mapping]] = ...) -> None: ...
    class Batch(_message.Message):
        __slots__ = ("outcomes", "failure")
        OUTCOMES_FIELD_NUMBER: _ClassVar[int]
        FAILURE_FIELD_NUMBER: _ClassVar[int]
        outcomes: _containers.RepeatedCompositeFieldContainer[MultiReply.Outcome]
        failure: Pair
        def __init__(self, outcomes: _Optional[_Iterable[_Union[MultiReply.Outcome, _Mapping]]] = ..., failure: _Optional[_Union[Pair, _Mapping]] = ...) -> None: ...
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    batches: _containers.RepeatedCompositeFieldContainer[MultiReply.Batch]
    def __init__(self, batches: _Optional[_Iterable[_Union[MultiReply.Batch, _Mapping]]] = ...) -> None: ...

class MultiParts(_message.Message):
    __slots__ = ("batches",)
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    batches: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, batches: _Optional[_Iterable[bytes]] = ...) -> None: ...

class MergedOutcomes(_message.Message):
    __slots__ = ("outcome", "failure")
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    outcome: MultiReply.Outcome
    failure: Pair
    def __init__(self, outcome: _Optional[_Union[MultiReply.Outcome, _Mapping]] = ..., failure: _Optional[_Union[Pair, _Mapping]] = ...) -> None: ...

class DelegationToken(_message.Message):
    __slots__ = ("identifier", "password", "kind", "service")
    IDENTIFIER_FIELD_NUMBER: _ClassVar[int]
    PASSWORD_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    identifier: bytes
    password: bytes
    kind: str
    service: str
    def __init__(self, identifier: _Optional[bytes] = ..., password: _Optional[bytes] = ..., kind: _Optional[str] = ..., service: _Optional[str] = ...) -> None: ...

class PrepareLoadCall(_message.Message):
    __slots__ = ("table", "region")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    table: TableName
    region: RegionName
    def __init__(self, table: _Optional[_Union[TableName, _Mapping]] = ..., region: _Optional[_Union[RegionName, _Mapping]] = ...) -> None: ...

class CleanupLoadCall(_message.Message):
    __slots__ = ("token", "region")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    token: str
    region: RegionName
    def __init__(self, token: _Optional[str] = ..., region: _Optional[_Union[RegionName, _Mapping]] = ...) -> None: ...

class LoadCall(_message.Message):
    __slots__ = ("region", "files", "assign_sequence_id", "file_system_token", "token", "copy", "replicate")
    class File(_message.Message):
        __slots__ = ("family", "url")
        FAMILY_FIELD_NUMBER: _ClassVar[int]
        URL_FIELD_NUMBER: _ClassVar[int]
        family: str
        url: str
        def __init__(self, family: _Optional[str] = ..., url: _Optional[str] = ...) -> None: ...
    REGION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    ASSIGN_SEQUENCE_ID_FIELD_NUMBER: _ClassVar[int]
    FILE_SYSTEM_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    COPY_FIELD_NUMBER: _ClassVar[int]
    REPLICATE_FIELD_NUMBER: _ClassVar[int]
    region: RegionName
    files: _containers.RepeatedCompositeFieldContainer[LoadCall.File]
    assign_sequence_id: bool
    file_system_token: DelegationToken
    token: str
    copy: bool
    replicate: bool
    def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., files: _Optional[_Iterable[_Union[LoadCall.File, _Mapping]]] = ..., assign_sequence_id: bool = ..., file_system_token: _Optional[_Union[DelegationToken, _Mapping]] = ..., token: _Optional[str] = ..., copy: bool = ..., replicate: bool = ...) -> None: ...

class LoadReply(_message.Message):
    __slots__ = ("loaded",)
    LOADED_FIELD_NUMBER: _ClassVar[int]
    loaded: bool
    def __init__(self, loaded: bool = ...) -> None: ...

class FlushCall(_message.Message):
    __slots__ = ("region", "mark_log")
    REGION_FIELD_NUMBER: _ClassVar[int]
    MARK_LOG_FIELD_NUMBER: _ClassVar[int]
    region: RegionName
    mark_log: bool
    def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., mark_log: bool = ...) -> None: ...

class FlushReply(_message.Message):
    __slots__ = ("flushed", "marked_log")
    FLUSHED_FIELD_NUMBER: _ClassVar[int]
    MARKED_LOG_FIELD_NUMBER: _ClassVar[int]
    flushed: bool
    marked_log: bool
    def __init__(self, flushed: bool = ..., marked_log: bool = ...) -> None: ...

class CompactCall(_message.Message):
    __slots__ = ("region", "major")
    REGION_FIELD_NUMBER: _ClassVar[int]
    MAJOR_FIELD_NUMBER: _ClassVar[int]
    region: RegionName
    major: bool
    def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., major: bool = ...) -> None: ...

class RegionStateCall(_message.Message):
    __slots__ = ("region", "with_compaction")
    REGION_FIELD_NUMBER: _ClassVar[int]
    WITH_COMPACTION_FIELD_NUMBER: _ClassVar[int]
    region: RegionName
    with_compaction: bool
    def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., with_compaction: bool = ...) -> None: ...

class RegionStateReply(_message.Message):
    __slots__ = ("region", "compaction", "can_split")
    REGION_FIELD_NUMBER: _ClassVar[int]
    COMPACTION_FIELD_NUMBER: _ClassVar[int]
    CAN_SPLIT_FIELD_NUMBER: _ClassVar[int]
    region: RegionInfo
    compaction: int
    can_split: bool
    def __init__(self, region: _Optional[_Union[RegionInfo, _Mapping]] = ..., compaction: _Optional[int] = ..., can_split: bool = ...) -> None: ...

class StoreFilesCall(_message.Message):
    __slots__ = ("region", "families")
    REGION_FIELD_NUMBER: _ClassVar[int]
    FAMILIES_FIELD_NUMBER: _ClassVar[int]
    region: RegionName
    families: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., families: _Optional[_Iterable[str]] = ...) -> None: ...

class StoreFilesReply(_message.Message):
    __slots__ = ("urls",)
    URLS_FIELD_NUMBER: _ClassVar[int]
    urls: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, urls: _Optional[_Iterable[str]] = ...) -> None: ...

class RegionLoads(_message.Message):
    __slots__ = ("loads",)
    class Load(_message.Message):
        __slots__ = ("region", "stores", "store_files", "store_file_megabytes", "locality")
        REGION_FIELD_NUMBER: _ClassVar[int]
        STORES_FIELD_NUMBER: _ClassVar[int]
        STORE_FILES_FIELD_NUMBER: _ClassVar[int]
        STORE_FILE_MEGABYTES_FIELD_NUMBER: _ClassVar[int]
        LOCALITY_FIELD_NUMBER: _ClassVar[int]
        region: RegionName
        stores: int
        store_files: int
        store_file_megabytes: int
        locality: float
        def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., stores: _Optional[int] = ..., store_files: _Optional[int] = ..., store_file_megabytes: _Optional[int] = ..., locality: _Optional[float] = ...) -> None: ...
    LOADS_FIELD_NUMBER: _ClassVar[int]
    loads: _containers.RepeatedCompositeFieldContainer[RegionLoads.Load]
    def __init__(self, loads: _Optional[_Iterable[_Union[RegionLoads.Load, _Mapping]]] = ...) -> None: ...

class TableCall(_message.Message):
    __slots__ = ("table", "nonce_group", "nonce")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    NONCE_GROUP_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    table: TableName
    nonce_group: int
    nonce: int
    def __init__(self, table: _Optional[_Union[TableName, _Mapping]] = ..., nonce_group: _Optional[int] = ..., nonce: _Optional[int] = ...) -> None: ...

class TableNames(_message.Message):
    __slots__ = ("names",)
    NAMES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedCompositeFieldContainer[TableName]
    def __init__(self, names: _Optional[_Iterable[_Union[TableName, _Mapping]]] = ...) -> None: ...

class TableSchemas(_message.Message):
    __slots__ = ("schemas",)
    SCHEMAS_FIELD_NUMBER: _ClassVar[int]
    schemas: _containers.RepeatedCompositeFieldContainer[TableSchema]
    def __init__(self, schemas: _Optional[_Iterable[_Union[TableSchema, _Mapping]]] = ...) -> None: ...

class TableStateReply(_message.Message):
    __slots__ = ("state",)
    class State(_message.Message):
        __slots__ = ("code",)
        CODE_FIELD_NUMBER: _ClassVar[int]
        code: int
        def __init__(self, code: _Optional[int] = ...) -> None: ...
    STATE_FIELD_NUMBER: _ClassVar[int]
    state: TableStateReply.State
    def __init__(self, state: _Optional[_Union[TableStateReply.State, _Mapping]] = ...) -> None: ...

class CreateTableCall(_message.Message):
    __slots__ = ("schema", "split_keys", "nonce_group", "nonce")
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    SPLIT_KEYS_FIELD_NUMBER: _ClassVar[int]
    NONCE_GROUP_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    schema: TableSchema
    split_keys: _containers.RepeatedScalarFieldContainer[bytes]
    nonce_group: int
    nonce: int
    def __init__(self, schema: _Optional[_Union[TableSchema, _Mapping]] = ..., split_keys: _Optional[_Iterable[bytes]] = ..., nonce_group: _Optional[int] = ..., nonce: _Optional[int] = ...) -> None: ...

class ModifyTableCall(_message.Message):
    __slots__ = ("table", "schema", "nonce_group", "nonce")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    NONCE_GROUP_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    table: TableName
    schema: TableSchema
    nonce_group: int
    nonce: int
    def __init__(self, table: _Optional[_Union[TableName, _Mapping]] = ..., schema: _Optional[_Union[TableSchema, _Mapping]] = ..., nonce_group: _Optional[int] = ..., nonce: _Optional[int] = ...) -> None: ...

class NamespaceCall(_message.Message):
    __slots__ = ("name", "nonce_group", "nonce")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NONCE_GROUP_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    name: Text
    nonce_group: int
    nonce: int
    def __init__(self, name: _Optional[_Union[Text, _Mapping]] = ..., nonce_group: _Optional[int] = ..., nonce: _Optional[int] = ...) -> None: ...

class SplitCall(_message.Message):
    __slots__ = ("region", "row", "nonce_group", "nonce")
    REGION_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    NONCE_GROUP_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    region: RegionInfo
    row: bytes
    nonce_group: int
    nonce: int
    def __init__(self, region: _Optional[_Union[RegionInfo, _Mapping]] = ..., row: _Optional[bytes] = ..., nonce_group: _Optional[int] = ..., nonce: _Optional[int] = ...) -> None: ...

class MergeCall(_message.Message):
    __slots__ = ("regions", "nonce_group", "nonce")
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    NONCE_GROUP_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    regions: _containers.RepeatedCompositeFieldContainer[RegionName]
    nonce_group: int
    nonce: int
    def __init__(self, regions: _Optional[_Iterable[_Union[RegionName, _Mapping]]] = ..., nonce_group: _Optional[int] = ..., nonce: _Optional[int] = ...) -> None: ...

class MoveCall(_message.Message):
    __slots__ = ("region", "server")
    REGION_FIELD_NUMBER: _ClassVar[int]
    SERVER_FIELD_NUMBER: _ClassVar[int]
    region: RegionName
    server: ServerName
    def __init__(self, region: _Optional[_Union[RegionName, _Mapping]] = ..., server: _Optional[_Union[ServerName, _Mapping]] = ...) -> None: ...

class Permission(_message.Message):
    __slots__ = ("scope", "on_cluster", "on_namespace")
    class OnNamespace(_message.Message):
        __slots__ = ("namespace", "actions")
        NAMESPACE_FIELD_NUMBER: _ClassVar[int]
        ACTIONS_FIELD_NUMBER: _ClassVar[int]
        namespace: str
        actions: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, namespace: _Optional[str] = ..., actions: _Optional[_Iterable[int]] = ...) -> None: ...
    class OnCluster(_message.Message):
        __slots__ = ("actions",)
        ACTIONS_FIELD_NUMBER: _ClassVar[int]
        actions: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, actions: _Optional[_Iterable[int]] = ...) -> None: ...
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    ON_CLUSTER_FIELD_NUMBER: _ClassVar[int]
    ON_NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    scope: int
    on_cluster: Permission.OnCluster
    on_namespace: Permission.OnNamespace
    def __init__(self, scope: _Optional[int] = ..., on_cluster: _Optional[_Union[Permission.OnCluster, _Mapping]] = ..., on_namespace: _Optional[_Union[Permission.OnNamespace, _Mapping]] = ...) -> None: ...

class GrantCall(_message.Message):
    __slots__ = ("grant",)
    class Grant(_message.Message):
        __slots__ = ("user", "permission")
        USER_FIELD_NUMBER: _ClassVar[int]
        PERMISSION_FIELD_NUMBER: _ClassVar[int]
        user: str
        permission: Permission
        def __init__(self, user: _Optional[str] = ..., permission: _Optional[_Union[Permission, _Mapping]] = ...) -> None: ...
    GRANT_FIELD_NUMBER: _ClassVar[int]
    grant: GrantCall.Grant
    def __init__(self, grant: _Optional[_Union[GrantCall.Grant, _Mapping]] = ...) -> None: ...

class PermissionsCall(_message.Message):
    __slots__ = ("permissions",)
    PERMISSIONS_FIELD_NUMBER: _ClassVar[int]
    permissions: _containers.RepeatedCompositeFieldContainer[Permission]
    def __init__(self, permissions: _Optional[_Iterable[_Union[Permission, _Mapping]]] = ...) -> None: ...

class PermissionsReply(_message.Message):
    __slots__ = ("is_held",)
    IS_HELD_FIELD_NUMBER: _ClassVar[int]
    is_held: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, is_held: _Optional[_Iterable[bool]] = ...) -> None: ...

class Snapshot(_message.Message):
    __slots__ = ("name", "table")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    table: str
    def __init__(self, name: _Optional[str] = ..., table: _Optional[str] = ...) -> None: ...

class SnapshotCall(_message.Message):
    __slots__ = ("snapshot", "nonce_group", "nonce")
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    NONCE_GROUP_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    snapshot: Snapshot
    nonce_group: int
    nonce: int
    def __init__(self, snapshot: _Optional[_Union[Snapshot, _Mapping]] = ..., nonce_group: _Optional[int] = ..., nonce: _Optional[int] = ...) -> None: ...

class SnapshotStarted(_message.Message):
    __slots__ = ("procedure",)
    PROCEDURE_FIELD_NUMBER: _ClassVar[int]
    procedure: int
    def __init__(self, procedure: _Optional[int] = ...) -> None: ...

class SnapshotProgress(_message.Message):
    __slots__ = ("done",)
    DONE_FIELD_NUMBER: _ClassVar[int]
    done: bool
    def __init__(self, done: bool = ...) -> None: ...

class Snapshots(_message.Message):
    __slots__ = ("snapshots",)
    SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    snapshots: _containers.RepeatedCompositeFieldContainer[Snapshot]
    def __init__(self, snapshots: _Optional[_Iterable[_Union[Snapshot, _Mapping]]] = ...) -> None: ...

class Procedure(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: int
    def __init__(self, id: _Optional[int] = ...) -> None: ...

class ProcedureReply(_message.Message):
    __slots__ = ("state", "failure")
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FORGOTTEN: _ClassVar[ProcedureReply.State]
        RUNNING: _ClassVar[ProcedureReply.State]
        FINISHED: _ClassVar[ProcedureReply.State]
    FORGOTTEN: ProcedureReply.State
    RUNNING: ProcedureReply.State
    FINISHED: ProcedureReply.State
    class Failure(_message.Message):
        __slots__ = ("cause",)
        CAUSE_FIELD_NUMBER: _ClassVar[int]
        cause: Pair
        def __init__(self, cause: _Optional[_Union[Pair, _Mapping]] = ...) -> None: ...
    STATE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    state: ProcedureReply.State
    failure: ProcedureReply.Failure
    def __init__(self, state: _Optional[_Union[ProcedureReply.State, str]] = ..., failure: _Optional[_Union[ProcedureReply.Failure, _Mapping]] = ...) -> None: ...

class StatusCall(_message.Message):
    __slots__ = ("parts",)
    class Part(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        VERSION: _ClassVar[StatusCall.Part]
        COPROCESSORS: _ClassVar[StatusCall.Part]
        WEB_PORT: _ClassVar[StatusCall.Part]
        SERVERS: _ClassVar[StatusCall.Part]
    VERSION: StatusCall.Part
    COPROCESSORS: StatusCall.Part
    WEB_PORT: StatusCall.Part
    SERVERS: StatusCall.Part
    PARTS_FIELD_NUMBER: _ClassVar[int]
    parts: _containers.RepeatedScalarFieldContainer[StatusCall.Part]
    def __init__(self, parts: _Optional[_Iterable[_Union[StatusCall.Part, str]]] = ...) -> None: ...

class StatusReply(_message.Message):
    __slots__ = ("status",)
    class Status(_message.Message):
        __slots__ = ("version", "coprocessors", "web_port", "servers")
        VERSION_FIELD_NUMBER: _ClassVar[int]
        COPROCESSORS_FIELD_NUMBER: _ClassVar[int]
        WEB_PORT_FIELD_NUMBER: _ClassVar[int]
        SERVERS_FIELD_NUMBER: _ClassVar[int]
        version: Text
        coprocessors: _containers.RepeatedCompositeFieldContainer[Text]
        web_port: int
        servers: _containers.RepeatedCompositeFieldContainer[ServerName]
        def __init__(self, version: _Optional[_Union[Text, _Mapping]] = ..., coprocessors: _Optional[_Iterable[_Union[Text, _Mapping]]] = ..., web_port: _Optional[int] = ..., servers: _Optional[_Iterable[_Union[ServerName, _Mapping]]] = ...) -> None: ...
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: StatusReply.Status
    def __init__(self, status: _Optional[_Union[StatusReply.Status, _Mapping]] = ...) -> None: ...
