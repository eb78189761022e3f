"""The JDK, and sets of jars that Maven fetches once into the user's cache."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from raybulk.errors import ClusterError
from raybulk.sandbox.processes import cause_in

_INSTALL_JDK = "`apt install openjdk-17-jdk-headless` or `brew install openjdk@17`"
_JDK_VERSIONS = range(17, 23)  # from 23 on, Hadoop 3.3 cannot find out who its user is
_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "raybulk"


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=f"{home}/bin" if home else None)
    if java is None:
        where = f"in JAVA_HOME ({home})" if home else "on PATH"
        raise ClusterError(f"the sandbox needs JDK 17, and there is no java {where}: {_INSTALL_JDK}")
    return java


def check_java() -> None:
    java = find_java()
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    found = re.search(r'version "(?:1\.)?(\d+)', said)
    if not found or int(found[1]) not in _JDK_VERSIONS:
        raise ClusterError(
            f"the sandbox needs JDK 17, and {java} is {found[1] if found else 'no JDK'}: "
            f"{_INSTALL_JDK}, and set JAVA_HOME to it"
        )


def add_opens(packages: Iterable[str], module: str = "java.base") -> list[str]:
    return [f"--add-opens={module}/{package}=ALL-UNNAMED" for package in packages]


@dataclass(frozen=True)
class Artifact:
    coordinates: str  # group:artifact:version
    without_groups: tuple[str, ...] = ()

    def pom_entry(self) -> str:
        group, name, version = self.coordinates.split(":")
        exclusions = "".join(
            f"<exclusion><groupId>{excluded}</groupId><artifactId>*</artifactId></exclusion>"
            for excluded in self.without_groups
        )
        return (
            f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
            f"<version>{version}</version><exclusions>{exclusions}</exclusions></dependency>"
        )


@dataclass(frozen=True)
class Jars:
    """Maven artifacts with all that they depend on."""

    name: str
    artifacts: tuple[Artifact, ...]

    @property
    def folder(self) -> Path:
        return cache_folder() / "jars" / f"{self.name}-{hashlib.sha256(self._pom().encode()).hexdigest()[:8]}"

    def fetch(self) -> Path:
        """The folder of jars. Only the first call needs Maven and a network."""
        if not self.folder.exists():
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with (self.folder.parent / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not self.folder.exists():
                    self._download()
        return self.folder

    def classpath(self) -> str:
        return str(self.fetch() / "*")

    def _pom(self) -> str:
        return (
            "<project><modelVersion>4.0.0</modelVersion><groupId>raybulk</groupId>"
            "<artifactId>sandbox</artifactId><version>0</version><packaging>pom</packaging>"
            f"<dependencies>{''.join(artifact.pom_entry() for artifact in self.artifacts)}</dependencies>"
            "</project>"
        )

    def _download(self) -> None:
        find_java()
        maven = shutil.which("mvn")
        if maven is None:
            raise ClusterError(
                f"the sandbox needs Maven to fetch {self.name}, and there is no mvn on PATH: "
                "`apt install maven` or `brew install maven`"
            )
        log = self.folder.parent / f"{self.name}.log"
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as work, log.open("w") as output:
            Path(work, "pom.xml").write_text(self._pom())
            command = [maven, "-B", _COPY_DEPENDENCIES, "-DincludeScope=runtime", "-DoutputDirectory=jars"]
            if subprocess.run(command, cwd=work, stdout=output, stderr=output).returncode != 0:
                raise ClusterError(f"Maven could not fetch {self.name}: {cause_in(log)}")
            Path(work, "jars").rename(self.folder)
