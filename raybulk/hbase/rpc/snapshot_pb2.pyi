# mypy: ignore-errors
from raybulk.hbase.rpc import hbase_pb2 as _hbase_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SnapshotManifest(_message.Message):
    __slots__ = ("schema", "regions")
    class Half(_message.Message):
        __slots__ = ("split_key", "is_bottom")
        SPLIT_KEY_FIELD_NUMBER: _ClassVar[int]
        IS_BOTTOM_FIELD_NUMBER: _ClassVar[int]
        split_key: bytes
        is_bottom: bool
        def __init__(self, split_key: _Optional[bytes] = ..., is_bottom: bool = ...) -> None: ...
    class File(_message.Message):
        __slots__ = ("name", "half")
        NAME_FIELD_NUMBER: _ClassVar[int]
        HALF_FIELD_NUMBER: _ClassVar[int]
        name: str
        half: SnapshotManifest.Half
        def __init__(self, name: _Optional[str] = ..., half: _Optional[_Union[SnapshotManifest.Half, _Mapping]] = ...) -> None: ...
    class Store(_message.Message):
        __slots__ = ("family", "files")
        FAMILY_FIELD_NUMBER: _ClassVar[int]
        FILES_FIELD_NUMBER: _ClassVar[int]
        family: str
        files: _containers.RepeatedCompositeFieldContainer[SnapshotManifest.File]
        def __init__(self, family: _Optional[str] = ..., files: _Optional[_Iterable[_Union[SnapshotManifest.File, _Mapping]]] = ...) -> None: ...
    class Region(_message.Message):
        __slots__ = ("info", "stores")
        INFO_FIELD_NUMBER: _ClassVar[int]
        STORES_FIELD_NUMBER: _ClassVar[int]
        info: _hbase_pb2.RegionInfo
        stores: _containers.RepeatedCompositeFieldContainer[SnapshotManifest.Store]
        def __init__(self, info: _Optional[_Union[_hbase_pb2.RegionInfo, _Mapping]] = ..., stores: _Optional[_Iterable[_Union[SnapshotManifest.Store, _Mapping]]] = ...) -> None: ...
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    schema: _hbase_pb2.TableSchema
    regions: _containers.RepeatedCompositeFieldContainer[SnapshotManifest.Region]
    def __init__(self, schema: _Optional[_Union[_hbase_pb2.TableSchema, _Mapping]] = ..., regions: _Optional[_Iterable[_Union[SnapshotManifest.Region, _Mapping]]] = ...) -> None: ...
