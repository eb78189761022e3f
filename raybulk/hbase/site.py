"""Hadoop's and HBase's site files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.etree import ElementInclude, ElementTree

from raybulk.errors import UsageError

_HADOOP_FILES = ("core-site.xml", "hdfs-site.xml")
_VARIABLE = re.compile(r"\$\{([^${}\s]+)\}")
_ENVIRONMENT = re.compile(r"\$\{env\.(\w+)(?::?-([^${}]*))?\}")
_MOST_EXPANSIONS = 20


class Site(Mapping[str, str]):
    """Settings, with `${name}` and `${env.NAME}` filled in. Some are passwords, so it never prints them."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values = dict(values or {})

    @classmethod
    def load(cls, folder: str | None = None) -> Site:
        """Reads Hadoop's folder and then HBase's, which `folder` replaces. A later file wins."""
        if folder and not Path(folder, "hbase-site.xml").is_file():
            raise UsageError(f"there is no hbase-site.xml in {folder!r}")
        hadoop = _folder_from("HADOOP_CONF_DIR", "HADOOP_HOME", "etc/hadoop")
        hbase = Path(folder) if folder else _folder_from("HBASE_CONF_DIR", "HBASE_HOME", "conf")
        paths = [hadoop / name for name in _HADOOP_FILES] if hadoop else []
        paths += [hbase / name for name in (*_HADOOP_FILES, "hbase-site.xml")] if hbase else []
        values: dict[str, str] = {}
        final: set[str] = set()
        for path in paths:
            for name, value, is_final in _read(path):
                if name not in final:
                    values[name] = _ENVIRONMENT.sub(_from_environment, value)  # now, as workers have another
                if is_final:
                    final.add(name)
        return cls(values)

    @classmethod
    def parse(cls, xml: bytes) -> Site:
        return cls({name: value for name, value, _ in _properties(ElementTree.fromstring(xml))})

    def __getitem__(self, key: str) -> str:
        value = self._values[key]
        for _ in range(_MOST_EXPANSIONS):
            match = next((match for match in _VARIABLE.finditer(value) if match[1] in self._values), None)
            if not match:
                return value
            value = f"{value[: match.start()]}{self._values[match[1]]}{value[match.end() :]}"
        raise UsageError(f"{key} in the site files refers to itself")

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def number(self, key: str, default: int) -> int:
        try:
            return int(self.get(key) or default)
        except ValueError:
            raise UsageError(f"{key} in the site files is {self[key]!r}, not a whole number") from None

    def flag(self, key: str, default: bool = False) -> bool:
        return self.choice(key, ("true", "false"), str(default).lower()) == "true"

    def choice(self, key: str, allowed: tuple[str, ...], default: str) -> str:
        """A mistyped security setting must not pass for the weaker default."""
        value = (self.get(key) or default).lower()
        if value not in allowed:
            raise UsageError(f"{key} in the site files is {value!r}, not {' or '.join(allowed)}")
        return value


def _from_environment(match: re.Match[str]) -> str:
    return os.environ.get(match[1]) or (match[0] if match[2] is None else match[2])


def _folder_from(variable: str, home_variable: str, under_home: str) -> Path | None:
    if folder := os.environ.get(variable):
        return Path(folder)
    home = os.environ.get(home_variable)
    return Path(home, under_home) if home else None


def _read(path: Path) -> list[tuple[str, str, bool]]:
    try:
        if not path.exists():
            return []
        root = ElementTree.parse(path).getroot()
        ElementInclude.include(root, base_url=str(path.absolute()))
    except (OSError, SyntaxError) as error:
        raise UsageError(f"cannot read {path}: {error}") from None
    return _properties(root)


def _properties(root: ElementTree.Element) -> list[tuple[str, str, bool]]:
    def field(element: ElementTree.Element, name: str) -> str:
        return (element.findtext(name) or element.get(name, "")).strip()

    return [
        (field(element, "name"), field(element, "value"), field(element, "final") == "true")
        for element in root.iter("property")
        if field(element, "value")
    ]
