"""What the parts of a sandbox agree on before any of them starts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

# The servers mostly idle, so the cheapest collector and compiler give the quickest start.
QUICK_START = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")


@dataclass
class Setup:
    conf: Path
    data: Path
    classpath: list[str] = field(default_factory=list)
    jvm_options: list[str] = field(default_factory=lambda: list(QUICK_START))
    env: dict[str, str] = field(default_factory=dict)  # what clients need
    addresses: dict[str, Any] = field(default_factory=dict)  # fields of `Status`
    _sites: dict[str, dict[str, object]] = field(default_factory=dict)

    def site(self, name: str) -> dict[str, object]:
        """The settings of NAME-site.xml, to add to."""
        return self._sites.setdefault(name, {})

    def write_sites(self) -> None:
        for name, settings in self._sites.items():
            root = ElementTree.Element("configuration")
            for key, value in settings.items():
                entry = ElementTree.SubElement(root, "property")
                ElementTree.SubElement(entry, "name").text = key
                text = str(value).lower() if isinstance(value, bool) else str(value)
                ElementTree.SubElement(entry, "value").text = text
            ElementTree.indent(root)
            ElementTree.ElementTree(root).write(self.conf / f"{name}-site.xml", encoding="utf-8")
