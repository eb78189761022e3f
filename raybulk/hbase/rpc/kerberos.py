"""Who this process is to Kerberos. Tickets and keys stay with the Kerberos library; we hold their names."""

from __future__ import annotations

import os
import socket
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from raybulk.hbase.rpc.errors import AuthenticationError, one_line
from raybulk.hbase.site import Site

if TYPE_CHECKING:
    from gssapi import Credentials
    from gssapi.raw import GSSError

_CONFIG, _CACHE, _KEYTAB = "KRB5_CONFIG", "KRB5CCNAME", "KRB5_CLIENT_KTNAME"
_REMEDY = f"run kinit, or name a keytab in {_KEYTAB}"
_NO_CACHE = 0x96C73AC3  # KRB5_FCC_NOFILE
_LONGEST_NAP_SECONDS = 600

_renewal = threading.Lock()  # held for good once this process renews the ticket, or is known not to
_own: dict[str, str | None] = {}  # a worker's variables, while a driver's stand in their place


@dataclass(frozen=True)
class Login:
    """A keytab if one is named, or else the ticket cache."""

    keytab: str | None
    principal: str | None
    cache: str | None

    @classmethod
    def find(cls, site: Mapping[str, str]) -> Login:
        keytab, principal = os.environ.get(_KEYTAB), None
        if not keytab and (keytab := site.get("hbase.client.keytab.file")):
            principal = site.get("hbase.client.keytab.principal")
        if not keytab:
            return cls(None, None, os.environ.get(_CACHE) or None)
        if principal and "/_HOST" in principal:
            principal = for_host(principal, socket.getfqdn())
        # The library gets a new ticket whenever this one is half spent. The user's own cache is left alone.
        return cls(keytab, principal, f"MEMORY:{keytab},{principal}")

    def name(self) -> str:
        return str(self.credentials().name)

    def credentials(self) -> Credentials:
        try:
            import gssapi
        except ImportError:
            raise AuthenticationError(
                "this cluster uses Kerberos, which needs `pip install 'raybulk[kerberos]'`"
            ) from None

        name = gssapi.Name(self.principal, gssapi.NameType.kerberos_principal) if self.principal else None
        places = {"ccache": self.cache, "client_keytab": self.keytab}
        store: dict[bytes | str, bytes | str] = {key: place for key, place in places.items() if place}
        try:
            found = gssapi.Credentials(
                name=name, usage="initiate", mechs=[gssapi.MechType.kerberos], store=store or None
            )
            if not found.lifetime:
                raise self._expired()
        except gssapi.exceptions.ExpiredCredentialsError:
            raise self._expired() from None
        except gssapi.raw.GSSError as error:
            raise self._missing(error) from None
        if not self.keytab and _renewal.acquire(blocking=False):
            threading.Thread(target=self._keep_renewing, name="kerberos-renewal", daemon=True).start()
        return found

    def _expired(self) -> AuthenticationError:
        return AuthenticationError(f"the Kerberos ticket on {socket.gethostname()} has expired: {_REMEDY}")

    def _missing(self, error: GSSError) -> AuthenticationError:
        host = socket.gethostname()
        if not self.keytab:
            return AuthenticationError(f"there is no Kerberos ticket on {host} ({cause(error)}): {_REMEDY}")
        why = cause(error)
        if not os.access(self.keytab.removeprefix("FILE:"), os.R_OK):
            why = "it is missing or unreadable"
        elif error.min_code == _NO_CACHE:  # all that the library says when it had nothing to fill ours from
            why = f"it holds no key for {self.principal}" if self.principal else "it holds no key"
        return AuthenticationError(
            f"cannot log in to Kerberos on {host} with the keytab {self.keytab}: {why}"
        )

    def _keep_renewing(self) -> None:
        """As its end nears. A ticket that cannot be renewed runs out, and the next call says so."""
        while True:
            nap = _LONGEST_NAP_SECONDS
            with suppress(AuthenticationError):
                nap = min(nap, self.credentials().lifetime // 2)
            time.sleep(max(nap, 1))
            with suppress(AuthenticationError, OSError):
                if self.credentials().lifetime < 2 * _LONGEST_NAP_SECONDS:
                    command = ["kinit", "-R", *(["-c", self.cache] if self.cache else [])]
                    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)


def is_required(site: Site, service: str) -> bool:
    """`service` is hbase or hadoop."""
    allowed = ("simple", "kerberos")
    return site.choice(f"{service}.security.authentication", allowed, "simple") == "kerberos"


def for_host(principal: str, host: str) -> str:
    return principal.replace("/_HOST", f"/{host.lower()}")


def cause(error: GSSError) -> str:
    """The mechanism's own words, without the codes around them."""
    code, is_major = (error.min_code, False) if error.min_code else (error.maj_code, True)
    return one_line(" ".join(error.get_all_statuses(code, is_major)))


def variables() -> dict[str, str]:
    """Where this process finds its login, as a process in another folder would have to name it."""
    found = {name: os.environ[name] for name in (_CONFIG, _CACHE, _KEYTAB) if os.environ.get(name)}
    return {
        name: ":".join(map(_absolute, value.split(":"))) if name == _CONFIG else _absolute_place(value)
        for name, value in found.items()
    }


def adopt(given: Mapping[str, str]) -> None:
    """Makes a worker use the driver's login. The driver alone renews it: renewals that overlap can clash."""
    for name in (_CONFIG, _CACHE, _KEYTAB):
        if name in given and given[name] != os.environ.get(name):
            _own.setdefault(name, os.environ.get(name))
            os.environ[name] = given[name]
        elif name not in given and name in _own:
            del os.environ[name]
            os.environ.update({name: value} if (value := _own.pop(name)) else {})
    _renewal.acquire(blocking=False)


def _absolute_place(place: str) -> str:
    path = place.removeprefix("FILE:")
    return place if ":" in path else place.removesuffix(path) + _absolute(path)


def _absolute(path: str) -> str:
    return str(Path(path).absolute())
