"""Key and trust stores: PEM, PKCS #12 and JKS. The content tells which: keytool names any of them .jks.

JKS is: magic, i32 version, i32 count, entries, and a SHA-1 that the password goes into. An entry is:
i32 kind, alias, i64 date, and either one certificate or a masked key with its chain. Text follows a u16
length, and bytes an i32 length.
"""

from __future__ import annotations

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import load_der_private_key, load_pem_private_key, pkcs12

from raybulk.errors import UsageError

_JKS_MAGIC = b"\xfe\xed\xfe\xed"
_JKS_SALT = b"Mighty Aphrodite"
_JKS_KEY = 1
_SHA1_BYTES = 20


@dataclass(frozen=True, repr=False)
class Store:
    key: PrivateKeyTypes | None
    certificates: list[x509.Certificate]  # the key's own comes first


def read_store(path: str, password: str | None) -> Store:
    try:
        data = Path(path).read_bytes()
        if data.startswith(_JKS_MAGIC):
            store = _read_jks(data, password)
        elif b"-----BEGIN" in data:
            store = _read_pem(data, password)
        else:
            key, own, others = pkcs12.load_key_and_certificates(data, password.encode() if password else None)
            store = Store(key, [own, *others] if own else others)
    except OSError as error:
        raise UsageError(f"cannot read the TLS store {path}: {error.strerror}") from None
    except (ValueError, TypeError, IndexError, UnsupportedAlgorithm):
        raise UsageError(
            f"cannot open the TLS store {path}: its password is wrong, or it is not JKS, PKCS #12 or PEM"
        ) from None
    if not store.certificates:
        raise UsageError(f"the TLS store {path} holds no certificate")
    return store


def _read_pem(data: bytes, password: str | None) -> Store:
    secret = password.encode() if password and b"ENCRYPTED" in data else None
    key = load_pem_private_key(data, secret) if b"PRIVATE KEY-----" in data else None
    return Store(key, x509.load_pem_x509_certificates(data))


def _read_jks(data: bytes, password: str | None) -> Store:
    secret = (password or "").encode("utf-16-be")
    body, digest = data[:-_SHA1_BYTES], data[-_SHA1_BYTES:]
    if password and hashlib.sha1(secret + _JKS_SALT + body).digest() != digest:
        raise ValueError
    reader = io.BytesIO(body[8:])

    def number(size: int) -> int:
        return int.from_bytes(reader.read(size))

    def certificate() -> x509.Certificate:
        reader.read(number(2))  # "X.509"
        return x509.load_der_x509_certificate(reader.read(number(4)))

    key, chain, trusted = None, [], []
    for _ in range(number(4)):
        kind = number(4)
        reader.read(number(2) + 8)
        if kind != _JKS_KEY:
            trusted.append(certificate())
            continue
        masked, its_chain = reader.read(number(4)), [certificate() for _ in range(number(4))]
        if key is None:
            key, chain = _unmask(masked, secret), its_chain
    return Store(key, chain + trusted)


def _unmask(info: bytes, secret: bytes) -> PrivateKeyTypes:
    """`info` is DER: a sequence of an algorithm and a string, which is a salt, the masked key and a check."""
    fields, _ = _der_content(info)
    string, _ = _der_content(_der_content(fields)[1])
    block, masked = string[:_SHA1_BYTES], string[_SHA1_BYTES:-_SHA1_BYTES]
    mask = b""
    while len(mask) < len(masked):
        block = hashlib.sha1(secret + block).digest()
        mask += block
    return load_der_private_key(bytes(a ^ b for a, b in zip(masked, mask, strict=False)), None)


def _der_content(data: bytes) -> tuple[bytes, bytes]:
    """The first value's content, and what follows it."""
    start = 2 + (data[1] & 0x7F if data[1] & 0x80 else 0)
    end = start + (int.from_bytes(data[2:start]) if data[1] & 0x80 else data[1])
    return data[start:end], data[end:]
