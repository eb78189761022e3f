"""The settings and identity with which this process reaches HDFS and S3."""

from __future__ import annotations

import getpass
import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from raybulk.hbase.rpc import kerberos
from raybulk.hbase.site import Site
from raybulk.storage import delegation

Settings = Mapping[str, str]

# All that an HDFS client reads. Site files also hold passwords, which stay where they are.
_CLIENT_KEYS = (
    "fs.defaultFS",
    "fs.viewfs.",
    "dfs.",
    "ipc.client.",
    "hadoop.rpc.protection",
    "hadoop.security.authentication",
    "hbase.client.keytab.",
    "hadoop.security.key.provider.path",
)
_VARIABLES = (
    "HADOOP_PROXY_USER",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_PROFILE",
    "AWS_EC2_METADATA_DISABLED",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
)


@dataclass(frozen=True)
class Configuration:
    """What another process needs to reach the same file systems as the same user. It prints no value."""

    sites: Mapping[str, Settings] = field(repr=False)  # by file system, as in its URLs; "" for any other
    variables: Mapping[str, str] = field(repr=False)
    login: Mapping[str, str] = field(repr=False, default_factory=kerberos.variables)
    tokens: Mapping[str, bytes] = field(repr=False, default_factory=delegation.lend)


_sites: dict[str, Settings] = {}


def configuration() -> Configuration:
    variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    return Configuration({**_sites, "": settings_for("")}, {**variables, "HADOOP_USER_NAME": hadoop_user()})


def configure(given: Configuration) -> None:
    """Makes a worker act as the process that `given` came from. Calling it again is cheap."""
    _sites.update(given.sites)
    if "AWS_ACCESS_KEY_ID" in given.variables and "AWS_SESSION_TOKEN" not in given.variables:
        os.environ.pop("AWS_SESSION_TOKEN", None)  # it belongs to the worker's own key
    os.environ.update(given.variables)
    kerberos.adopt(given.login)
    delegation.borrow(given.tokens)


def use_site(site: Settings, url: str = "") -> None:
    """From now on these settings reach `url`'s file system, and every one that they name."""
    settings = _for_clients(site)
    urls = [url, settings.get("fs.defaultFS", ""), site.get("hbase.rootdir", "")]
    names = [each.partition("://")[2].partition("/")[0] for each in urls]
    names += [name.strip() for name in settings.get("dfs.nameservices", "").split(",")]
    _sites.update({name: settings for name in names if name})


def settings_for(file_system: str) -> Settings:
    for name in (file_system, ""):
        if name in _sites:
            return _sites[name]
    return _for_clients(Site.load())


def hadoop_user() -> str:
    """Who this process is to a cluster without Kerberos."""
    return os.environ.get("HADOOP_USER_NAME") or getpass.getuser()


def _for_clients(site: Settings) -> Settings:
    return {key: site[key] for key in site if key.startswith(_CLIENT_KEYS) and "password" not in key}
