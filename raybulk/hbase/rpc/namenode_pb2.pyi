# mypy: ignore-errors
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CallHeader(_message.Message):
    __slots__ = ("kind", "operation", "id", "client")
    KIND_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    CLIENT_FIELD_NUMBER: _ClassVar[int]
    kind: int
    operation: int
    id: int
    client: bytes
    def __init__(self, kind: _Optional[int] = ..., operation: _Optional[int] = ..., id: _Optional[int] = ..., client: _Optional[bytes] = ...) -> None: ...

class ReplyHeader(_message.Message):
    __slots__ = ("status", "java_class", "trace")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    JAVA_CLASS_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    status: int
    java_class: str
    trace: bytes
    def __init__(self, status: _Optional[int] = ..., java_class: _Optional[str] = ..., trace: _Optional[bytes] = ...) -> None: ...

class Sasl(_message.Message):
    __slots__ = ("state", "token", "ways")
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        SUCCESS: _ClassVar[Sasl.State]
        NEGOTIATE: _ClassVar[Sasl.State]
        INITIATE: _ClassVar[Sasl.State]
        CHALLENGE: _ClassVar[Sasl.State]
        RESPONSE: _ClassVar[Sasl.State]
        WRAP: _ClassVar[Sasl.State]
    SUCCESS: Sasl.State
    NEGOTIATE: Sasl.State
    INITIATE: Sasl.State
    CHALLENGE: Sasl.State
    RESPONSE: Sasl.State
    WRAP: Sasl.State
    class Way(_message.Message):
        __slots__ = ("method", "mechanism", "service", "host")
        METHOD_FIELD_NUMBER: _ClassVar[int]
        MECHANISM_FIELD_NUMBER: _ClassVar[int]
        SERVICE_FIELD_NUMBER: _ClassVar[int]
        HOST_FIELD_NUMBER: _ClassVar[int]
        method: str
        mechanism: str
        service: str
        host: str
        def __init__(self, method: _Optional[str] = ..., mechanism: _Optional[str] = ..., service: _Optional[str] = ..., host: _Optional[str] = ...) -> None: ...
    STATE_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    WAYS_FIELD_NUMBER: _ClassVar[int]
    state: Sasl.State
    token: bytes
    ways: _containers.RepeatedCompositeFieldContainer[Sasl.Way]
    def __init__(self, state: _Optional[_Union[Sasl.State, str]] = ..., token: _Optional[bytes] = ..., ways: _Optional[_Iterable[_Union[Sasl.Way, _Mapping]]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("user", "protocol")
    class User(_message.Message):
        __slots__ = ("name",)
        NAME_FIELD_NUMBER: _ClassVar[int]
        name: str
        def __init__(self, name: _Optional[str] = ...) -> None: ...
    USER_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    user: Hello.User
    protocol: str
    def __init__(self, user: _Optional[_Union[Hello.User, _Mapping]] = ..., protocol: _Optional[str] = ...) -> None: ...

class Method(_message.Message):
    __slots__ = ("name", "protocol", "version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    protocol: str
    version: int
    def __init__(self, name: _Optional[str] = ..., protocol: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...

class Body(_message.Message):
    __slots__ = ("value",)
    VALUE_FIELD_NUMBER: _ClassVar[int]
    value: bytes
    def __init__(self, value: _Optional[bytes] = ...) -> None: ...

class TokenFile(_message.Message):
    __slots__ = ("entries",)
    class Entry(_message.Message):
        __slots__ = ("alias", "token")
        ALIAS_FIELD_NUMBER: _ClassVar[int]
        TOKEN_FIELD_NUMBER: _ClassVar[int]
        alias: str
        token: bytes
        def __init__(self, alias: _Optional[str] = ..., token: _Optional[bytes] = ...) -> None: ...
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[TokenFile.Entry]
    def __init__(self, entries: _Optional[_Iterable[_Union[TokenFile.Entry, _Mapping]]] = ...) -> None: ...
