"""The configuration page of a server's web interface."""

from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from xml.etree.ElementTree import ParseError

from raybulk.hbase.site import Site

_SECONDS = 2


def read_configuration(host: str, port: int) -> Site | None:
    """None where the page is firewalled, or behind TLS or a login, as it often is."""
    try:
        with closing(HTTPConnection(host, port, timeout=_SECONDS)) as connection:
            connection.request("GET", "/conf")
            response = connection.getresponse()
            return Site.parse(response.read()) if response.status == HTTPStatus.OK else None
    except (OSError, HTTPException, ParseError):
        return None
