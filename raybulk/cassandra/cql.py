"""CQL text as tokens, and CQL types as the Java class names that SSTables spell them in."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from raybulk.errors import UsageError, did_you_mean

MARSHAL = "org.apache.cassandra.db.marshal."

_TOKEN = re.compile(
    r"""\s+ | (?:--|//)[^\n]* | /\*.*?\*/
    | (?P<quoted>"(?:[^"]|"")*+") | (?P<text>'(?:[^']|'')*+' | \$\$.*?\$\$)
    | (?P<word>-?[0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]+)? | -?[0-9]++[eE]-[0-9]+ | -?\w+) | (?P<mark>.)""",
    re.VERBOSE | re.DOTALL,
)
_SCALARS = {
    "ascii": "Ascii", "bigint": "Long", "blob": "Bytes", "boolean": "Boolean", "date": "SimpleDate",
    "decimal": "Decimal", "double": "Double", "duration": "Duration", "float": "Float", "inet": "InetAddress",
    "int": "Int32", "smallint": "Short", "text": "UTF8", "time": "Time", "timestamp": "Timestamp",
    "timeuuid": "TimeUUID", "tinyint": "Byte", "uuid": "UUID", "varchar": "UTF8", "varint": "Integer",
}  # fmt: skip
_ARGUMENT_COUNTS = {"frozen": 1, "list": 1, "set": 1, "map": 2, "vector": 2}
_DEEPEST = 20
_LONGEST_CLASS = 2**20


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Token(NamedTuple):
    kind: str
    value: str  # a word in lower case; anything quoted without its quotes
    start: int
    end: int


class Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        found = [match for match in _TOKEN.finditer(text) if match.lastgroup]
        self._tokens = [*map(_token, found), Token("end", "", len(text), len(text))]
        self._at = 0

    @property
    def next(self) -> Token:
        return self._tokens[self._at]

    def take(self) -> Token:
        if self.next.kind == "end":
            raise self.error("more")
        self._at += 1
        return self._tokens[self._at - 1]

    def sees(self, *words: str) -> bool:
        ahead = self._tokens[self._at : self._at + len(words)]
        return tuple(token.value for token in ahead if token.kind in ("word", "mark")) == words

    def skip(self, *words: str) -> bool:
        seen = self.sees(*words)
        self._at += len(words) * seen
        return seen

    def expect(self, *words: str) -> None:
        if not self.skip(*words):
            raise self.error(" ".join(words).upper())

    def name(self) -> str:
        if self.next.kind not in ("word", "quoted"):
            raise self.error("a name")
        return self.take().value

    def qualified_name(self) -> tuple[str | None, str]:
        first = self.name()
        return (first, self.name()) if self.skip(".") else (None, first)

    def error(self, wanted: str) -> UsageError:
        start = self.next.start
        found = repr(self.text[start : start + 30]) if self.next.kind != "end" else "the end"
        line = self.text.count("\n", 0, start) + 1
        return UsageError(f"CQL line {line}: expected {wanted}, found {found}")


def _token(match: re.Match[str]) -> Token:
    kind, text = str(match.lastgroup), match[0]
    if kind in ("word", "mark"):
        return Token(kind, text.lower(), *match.span())
    value = text[2:-2] if text[0] == "$" else text[1:-1].replace(text[0] * 2, text[0])
    return Token(kind, value, *match.span())


class CqlType(NamedTuple):
    name: str
    arguments: tuple[CqlType, ...] = ()
    quoted: bool = False

    @classmethod
    def read(cls, tokens: Tokens, depth: int = 0) -> CqlType:
        if tokens.next.kind == "text":
            raise UsageError(f"raybulk does not support the custom type {tokens.next.value!r}")
        if depth > _DEEPEST:
            raise tokens.error(f"a type at most {_DEEPEST} deep")
        quoted = tokens.next.kind == "quoted"
        name, arguments = tokens.qualified_name()[1], list[CqlType]()
        if tokens.skip("<"):
            while not arguments or tokens.skip(","):
                arguments.append(cls.read(tokens, depth + 1))
            tokens.expect(">")
        return cls(name, tuple(arguments), quoted)

    def __str__(self) -> str:
        return self.name + f"<{', '.join(map(str, self.arguments))}>" * bool(self.arguments)


UserTypes = Mapping[str, Sequence[tuple[str, CqlType]]]


def java_class(
    kind: CqlType, keyspace: str | None, user_types: UserTypes, *, frozen: bool = False, depth: int = 0
) -> str:
    name, arguments = kind.name, kind.arguments

    def inner(of: CqlType) -> str:
        return java_class(of, keyspace, user_types, frozen=True, depth=depth + 1)

    if depth > _DEEPEST:
        raise UsageError(f"the type {name!r} holds itself, or is nested more than {_DEEPEST} deep")
    if not kind.quoted and name == "counter":
        raise UsageError(
            "counter tables cannot be bulk loaded: a counter is a sum of shares that its replicas own, "
            "and an increment sent twice counts twice; use a bigint column"
        )
    if not kind.quoted and not arguments and name in _SCALARS:
        return f"{MARSHAL}{_SCALARS[name]}Type"
    if not arguments and name in user_types:
        if keyspace is None:
            raise UsageError("a table with user types needs its keyspace: CREATE TABLE keyspace.table")
        fields = [f"{field.encode().hex()}:{inner(of)}" for field, of in user_types[name]]
        spelled = f"{MARSHAL}UserType({keyspace},{name.encode().hex()},{','.join(fields)})"
        if len(spelled) > _LONGEST_CLASS:
            raise UsageError(f"the type {name!r} takes more than {_LONGEST_CLASS:,} characters to spell out")
    elif name == "tuple" and arguments:
        return f"{MARSHAL}TupleType({','.join(map(inner, arguments))})"
    elif len(arguments) != _ARGUMENT_COUNTS.get(name):
        hint = did_you_mean(name, [*_SCALARS, *user_types]) or "; a user type needs its CREATE TYPE"
        raise UsageError(f"{str(kind)!r} is not a CQL type{hint}")
    elif name == "frozen":
        return inner(arguments[0])
    elif name == "vector":
        if not re.fullmatch("[1-9][0-9]{0,8}", arguments[1].name):
            raise UsageError(f"{str(kind)!r} needs a length, as in vector<float, 3>")
        return f"{MARSHAL}VectorType({inner(arguments[0])} , {arguments[1].name})"
    else:
        spelled = f"{MARSHAL}{name.title()}Type({','.join(map(inner, arguments))})"
    return f"{MARSHAL}FrozenType({spelled})" if frozen else spelled
