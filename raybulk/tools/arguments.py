"""A command line as Hadoop's tools read it: generic options, -D properties, and the tool's own words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from raybulk.errors import UsageError, did_you_mean
from raybulk.hbase.site import Site
from raybulk.hbase.url import TableUrl, parse_hosts
from raybulk.storage import absolute, hadoop_user
from raybulk.tools.tuning import is_tuning

LATEST = 2**63 - 1
_FOR_JAVA = ("-jt", "-files", "-libjars", "-archives")
_DEFAULT_FILE_SYSTEM = "fs.defaultFS"


class Arguments:
    """A tool takes what it knows, and then `unused` accounts for the rest."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words: list[str] = []
        self._given: dict[str, str] = {}
        self._from_files: dict[str, str] = {}
        self._site_folder: str | None = None
        self._known: set[str] = set()
        self._unused: list[str] = []
        remaining = iter(words)
        for word in remaining:
            if word in ("-D", "-fs", "-conf", *_FOR_JAVA):
                if (value := next(remaining, None)) is None:
                    raise UsageError(f"{word} needs a value")
                self._add_generic(word, value)
            elif word.startswith("-D"):
                self._add_generic("-D", word[2:])
            else:
                self._words.append(word)

    def _add_generic(self, option: str, value: str) -> None:
        if option == "-D":
            key, equals, value = value.partition("=")
            if not equals:
                raise UsageError(f"-D takes KEY=VALUE, not {key!r}")
            self._given[key.strip()] = value
        elif option == "-fs":
            self._given[_DEFAULT_FILE_SYSTEM] = value
        elif option != "-conf":
            self._unused.append(option)
        elif (path := Path(value).absolute()).name == "hbase-site.xml":
            self._site_folder = str(path.parent)
            self._from_files.update(Site.load(self._site_folder))
        else:
            try:
                site = Site.parse(path.read_bytes())
            except (OSError, SyntaxError) as error:
                raise UsageError(f"cannot read {path}: {error}") from None
            self._given = {**site, **self._given}

    def text(self, key: str) -> str | None:
        self._known.add(key)
        return self._given.get(key, self._from_files.get(key))

    def choice(self, key: str, *allowed: str) -> str | None:
        """Hadoop takes a mistyped value for the default, which may not be what was meant."""
        value = self.text(key)
        if value is not None and (value := value.strip().lower()) not in allowed:
            raise UsageError(f"-D{key} is {value!r}, not {' or '.join(allowed)}")
        return value

    def flag(self, key: str) -> bool:
        return self.choice(key, "true", "false") == "true"

    def number(self, key: str) -> int | None:
        return whole_number(f"-D{key}", self.text(key))

    def ignore(self, *keys: str) -> None:
        """Properties of the tool that cannot change its result."""
        self._unused += [f"-D{key}" for key in keys if self.text(key) is not None]

    def refuse(self, key: str, reason: str) -> None:
        if self.text(key):
            raise UsageError(f"-D{key} cannot apply: {reason}")

    def option(self, name: str) -> str | None:
        """Takes `NAME=VALUE` or `NAME VALUE` out of the words. The last one counts."""
        self._known.add(name)
        value, kept, remaining = None, [], iter(self._words)
        for word in remaining:
            given, equals, rest = word.partition("=")
            if given != name:
                kept.append(word)
            elif (value := rest if equals else next(remaining, None)) is None:
                raise UsageError(f"{name} needs a value")
        self._words = kept
        return value

    def switch(self, name: str) -> bool:
        self._known.add(name)
        words, self._words = self._words, [word for word in self._words if word != name]
        return name in words

    def ignore_options(self, with_values: Iterable[str], switches: Iterable[str]) -> None:
        self._unused += [name for name in with_values if self.option(name) is not None]
        self._unused += filter(self.switch, switches)

    def positional(self, usage: str, least: int, most: int | None) -> list[str]:
        """The words that no option has taken."""
        for word in self._words:
            if re.match(r"--|-(?!loadTable$)[A-Za-z]", word):
                name = word.partition("=")[0]
                raise UsageError(f"unknown option {name!r}{did_you_mean(name, self._known)}")
        if not least <= len(self._words) <= (most or len(self._words)):
            raise UsageError(f"wrong number of arguments: {len(self._words)}; expected {usage}")
        return self._words

    def table(self, name: str) -> TableUrl:
        """A name on the cluster that -D or the site files give, or a whole URL."""
        url = TableUrl.parse(name)
        hosts, port = self.text("hbase.zookeeper.quorum"), self.number("hbase.zookeeper.property.clientPort")
        znode = self.text("zookeeper.znode.parent")
        if url.hosts:
            return url
        if port and not hosts:
            hosts = Site.load(self._site_folder).get("hbase.zookeeper.quorum", "localhost")
        addresses = tuple((host, own or port) for host, own in parse_hosts(hosts or ""))
        return replace(url, hosts=addresses, znode=url.znode or znode, conf=url.conf or self._site_folder)

    def path(self, path: str) -> str:
        """As in Hadoop, a path without a scheme is on the default file system."""
        default = self.text(_DEFAULT_FILE_SYSTEM) or Site.load().get(_DEFAULT_FILE_SYSTEM, "file:///")
        if with_scheme := re.fullmatch(r"([A-Za-z][A-Za-z0-9+]*):(/.*)", path, re.DOTALL):
            scheme, rest = with_scheme.groups()
            path = f"{scheme}:{rest}" if rest.startswith("//") else f"{scheme}://{rest}"
            if path.startswith(f"{scheme}:///") and default.startswith(f"{scheme}://") and scheme != "file":
                path = default.rstrip("/") + path.removeprefix(f"{scheme}://")
        elif not default.startswith("file:") and default != "local":
            path = default.rstrip("/") + (path if path.startswith("/") else f"/user/{hadoop_user()}/{path}")
        return absolute(path)

    def unused(self) -> list[str]:
        """The tuning options. Any other that is left might change the result, and is refused."""
        left = [key for key in self._given if key not in self._known]
        for key in left:
            if not is_tuning(key):
                hint = did_you_mean(key, self._known) or ", and ignoring it might change the result"
                raise UsageError(f"-D{key} is not an option that raybulk knows{hint}")
        return [*self._unused, *(f"-D{key}" for key in left)]


def whole_number(name: str, text: str | None) -> int | None:
    if text is None:
        return None
    if not re.fullmatch(r"\s*[+-]?[0-9]{1,19}\s*", text) or not -(2**63) <= int(text) < 2**63:
        raise UsageError(f"{name} is {text!r}, not a whole number")
    return int(text)


def time_range(start: str | None, end: str | None) -> tuple[int, int]:
    """In milliseconds, up to but not including the end."""
    first, last = whole_number("the start time", start), whole_number("the end time", end)
    times = first or 0, LATEST if last is None else last
    if not 0 <= times[0] <= times[1]:
        raise UsageError(f"the times must not be negative, and the start ({times[0]}) not after the end")
    return times


def row_key(text: str) -> bytes:
    r"""From HBase's `\xNN` notation. HBase garbles what is refused here."""
    if not re.fullmatch(r"(?:\\x[0-9A-F]{2}|[^\\\x80-\U0010ffff])*", text):
        raise UsageError(rf"the row key {text!r} must be ASCII, with other bytes as \xNN in upper case")
    return text.encode().decode("unicode_escape").encode("latin-1")


def row_range(start: str | None, stop: str | None) -> tuple[bytes, bytes]:
    """An empty key is an open end. To HBase's tools, equal ends mean that one row."""
    first, end = row_key(start or ""), row_key(stop or "")
    if end and end < first:
        raise UsageError(f"the start row {start!r} comes after the stop row {stop!r}")
    return first, end + b"\0" if end and end == first else end
