"""TLS for HBase's RPC, from the settings and stores that its Java client uses."""

from __future__ import annotations

import secrets
import socket
import ssl
import tempfile

from raybulk.errors import UsageError
from raybulk.hbase.model import Server
from raybulk.hbase.rpc.errors import AuthenticationError, reason
from raybulk.hbase.site import Site

_TRUST, _KEYS = "hbase.rpc.tls.truststore", "hbase.rpc.tls.keystore"

try:
    from cryptography.hazmat.primitives import serialization

    from raybulk.hbase.rpc.keystores import Store, read_store
except ImportError:
    raise UsageError("this cluster uses TLS, which needs `pip install 'raybulk[tls]'`") from None


class Tls:
    def __init__(self, site: Site) -> None:
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._context.check_hostname = site.flag("hbase.client.netty.tls.verify.server.hostname", True)
        if trusted := _read(site, _TRUST):
            self._context.load_verify_locations(cadata=_as_pem(trusted).decode())
            # Java trusts whatever is in the store, be it a root or not.
            self._context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        else:
            self._context.load_default_certs()
        if own := _read(site, _KEYS):
            self._present(own)

    def _present(self, own: Store) -> None:
        if own.key is None:
            raise UsageError(f"the store at {_KEYS}.location holds no private key")
        # OpenSSL takes a key only from a file, so it lies there under a password that is never stored.
        password = secrets.token_hex().encode()
        lock = serialization.BestAvailableEncryption(password)
        with tempfile.NamedTemporaryFile() as file:
            file.write(
                own.key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)
            )
            file.write(_as_pem(own))
            file.flush()
            try:
                self._context.load_cert_chain(file.name, password=password)
            except ssl.SSLError as error:
                raise UsageError(f"cannot use the key at {_KEYS}.location: {reason(error)}") from None

    def wrap(self, sock: socket.socket, server: Server) -> ssl.SSLSocket:
        try:
            return self._context.wrap_socket(sock, server_hostname=server.host)
        except ssl.SSLCertVerificationError as error:
            raise AuthenticationError(
                f"the TLS certificate of HBase at {server} is refused: {error.verify_message.rstrip('.')}"
            ) from None


def _read(site: Site, name: str) -> Store | None:
    path = site.get(f"{name}.location")
    return read_store(path, site.get(f"{name}.password")) if path else None


def _as_pem(store: Store) -> bytes:
    return b"".join(each.public_bytes(serialization.Encoding.PEM) for each in store.certificates)
