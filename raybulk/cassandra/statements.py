"""The setting `create_table`: CREATE statements, as cqlsh's DESCRIBE prints them or as people write them."""

from __future__ import annotations

import codecs
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from raybulk.cassandra.cql import CqlType, Tokens
from raybulk.cassandra.table import Column, Table
from raybulk.errors import UsageError

_LONGEST = 2**20
_KINDS = (("keyspace",), ("type",), ("table",), ("columnfamily",), ("index",), ("custom", "index"))


def read_statements(given: str) -> str:
    """`given` is the text itself, or a file's path."""
    if not re.search(r"\bcreate\s", given, re.IGNORECASE) or "(" not in given:
        try:
            with Path(given).expanduser().open("rb") as file:
                data = file.read(4 * _LONGEST)
            wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            given = data.decode("utf-16" if wide else "utf-8-sig")
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", "it is not UTF-8")
            raise UsageError(f"create_table: cannot read {given[:200]!r}: {cause}") from None
    if len(given) > _LONGEST:
        raise UsageError(f"create_table may have at most {_LONGEST:,} characters")
    return given


class Definition:
    """`table` is what the statements describe. `runnable` has each with IF NOT EXISTS, and its kind."""

    def __init__(self, text: str, keyspace: str | None, partitioner: str) -> None:
        self.runnable: list[tuple[str, str]] = []
        self._tokens = Tokens(text)
        self._keyspace, self._partitioner = keyspace, partitioner
        self._user_types: dict[str, list[tuple[str, CqlType]]] = {}
        self._tables: list[Table] = []
        while self._tokens.next.kind != "end":
            if self._tokens.skip("use"):
                self._keyspace = self._tokens.name()
            elif not self._tokens.skip(";"):
                self._create()
        if len(self._tables) != 1:
            raise UsageError(f"create_table must have one CREATE TABLE, and has {len(self._tables)}")
        [self.table] = self._tables

    def _create(self) -> None:
        tokens = self._tokens
        tokens.expect("create")
        kind = next((words for words in (*_KINDS, ("materialized", "view")) if tokens.skip(*words)), None)
        if kind is None:
            raise tokens.error("KEYSPACE, TYPE, TABLE, INDEX or MATERIALIZED VIEW")
        tokens.skip("if", "not", "exists")
        start = tokens.next.start
        if kind == ("type",):
            self._type()
        elif kind in (("table",), ("columnfamily",)):
            self._tables.append(self._table())
        else:
            self._skip_to(";")
        if not tokens.sees(";") and tokens.next.kind != "end":
            raise tokens.error("a semicolon")
        rest = tokens.text[start : tokens.next.start]
        self.runnable.append((kind[0], f"CREATE {' '.join(kind).upper()} IF NOT EXISTS {rest}\n"))

    def _skip_to(self, *marks: str) -> None:
        tokens, depth = self._tokens, 0
        while tokens.next.kind != "end" and (depth or not any(map(tokens.sees, marks))):
            depth += tokens.sees("(") - tokens.sees(")")
            tokens.take()

    def _type(self) -> None:
        tokens = self._tokens
        fields = self._user_types[tokens.qualified_name()[1]] = []
        tokens.expect("(")
        while not fields or (tokens.skip(",") and not tokens.sees(")")):
            fields.append((tokens.name(), CqlType.read(tokens)))
        tokens.expect(")")

    def _table(self) -> Table:
        tokens = self._tokens
        keyspace, name = tokens.qualified_name()
        keyspace = keyspace or self._keyspace
        for part in (name, keyspace or name):
            if not re.fullmatch(r"\w+", part, re.ASCII):
                raise UsageError(f"{part!r} is not a valid keyspace or table name")
        columns, static, key, clustering = self._columns()
        descending, options = self._options()
        if unknown := descending - set(clustering):
            raise UsageError(f"CLUSTERING ORDER names {min(unknown)!r}, which is no clustering column")
        try:
            key_columns = tuple(columns.pop(part) for part in key)
            ordered = tuple(replace(columns.pop(part), descending=part in descending) for part in clustering)
        except KeyError as error:
            raise UsageError(f"the PRIMARY KEY names {error} twice, or there is no such column") from None
        statics = tuple(column for column in columns.values() if column.name in static)
        regulars = tuple(column for column in columns.values() if column.name not in static)
        return Table(
            keyspace,
            name,
            self._partitioner,
            key_columns,
            ordered,
            statics,
            regulars,
            self._user_types,
            options,
        )

    def _columns(self) -> tuple[dict[str, Column], set[str], list[str], list[str]]:
        """All columns; and the names of the static ones, the partition key and the clustering."""
        tokens = self._tokens
        columns, static, keys = dict[str, Column](), set[str](), list[tuple[list[str], list[str]]]()
        tokens.expect("(")
        while not tokens.skip(")"):
            if tokens.skip("primary", "key", "("):
                key = self._names([tokens.name()]) if tokens.skip("(") else [tokens.name()]
                keys.append((key, self._names([])))
            else:
                column = Column(tokens.name(), CqlType.read(tokens))
                if columns.setdefault(column.name, column) is not column:
                    raise UsageError(f"the CREATE TABLE has two columns named {column.name!r}")
                if tokens.skip("static"):
                    static.add(column.name)
                if tokens.skip("masked", "with"):
                    self._skip_to(",", ")", "primary")
                if tokens.skip("primary", "key"):
                    keys.append(([column.name], []))
            if not tokens.sees(")"):
                tokens.expect(",")
        if len(keys) != 1:
            raise UsageError(f"the CREATE TABLE must have one PRIMARY KEY, and has {len(keys)}")
        return columns, static, *keys[0]

    def _names(self, names: list[str]) -> list[str]:
        """Adds the rest of a list in brackets."""
        while self._tokens.skip(","):
            names.append(self._tokens.name())
        self._tokens.expect(")")
        return names

    def _options(self) -> tuple[set[str], dict[str, Any]]:
        tokens, descending, options = self._tokens, set[str](), dict[str, Any]()
        while tokens.skip("with") or tokens.skip("and"):
            if tokens.sees("compact", "storage"):
                raise UsageError("raybulk does not support COMPACT STORAGE tables")
            if tokens.skip("clustering", "order", "by", "("):
                while not tokens.skip(")"):
                    name = tokens.name()
                    if tokens.skip("desc"):
                        descending.add(name)
                    else:
                        tokens.expect("asc")
                    tokens.skip(",")
            else:
                name = tokens.name()
                tokens.expect("=")
                options[name] = self._map() if tokens.skip("{") else tokens.take().value
                if name == "id":
                    self._skip_to("and", ";")
        return descending, options

    def _map(self) -> dict[str, str]:
        tokens, entries = self._tokens, {}
        while not tokens.skip("}"):
            key = tokens.take().value
            tokens.expect(":")
            entries[key] = tokens.take().value
            tokens.skip(",")
        return entries
