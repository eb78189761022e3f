"""Settings that only Cassandra has."""

from typing import Literal

from pydantic import ByteSize, Field

from raybulk.job.base import Settings
from raybulk.job.running import Place


class Cassandra(Settings):
    create_table: Place | None = Field(
        None,
        description="Cassandra: a CREATE TABLE statement with its CREATE TYPE statements, or a file of them. "
        "It describes the table for a build with no cluster, and `create` runs it.",
    )
    partitioner: Literal["murmur3", "random"] = Field(
        "murmur3", description="Cassandra: the partitioner, for a build with no cluster."
    )
    stream_rate: ByteSize | None = Field(
        None, gt=0, description="Cassandra: the most bytes a second to stream to all nodes, such as 50MB."
    )
    stream_timeout: float = Field(
        1800, gt=0, le=10**7, description="Cassandra: seconds after which a silent node counts as failed."
    )
    consistency: Literal["one", "local_one", "quorum", "local_quorum", "each_quorum", "all"] = Field(
        "quorum", description="Cassandra: the consistency level of direct writes and of the read-back."
    )
    cassandra_tls: Literal["clients", "nodes", "all"] | None = Field(
        None,
        description="Cassandra: which ports use TLS: the CQL port, the storage port or both. "
        "Default: both if a certificate is given, else neither.",
    )
    cassandra_ca: Place | None = Field(
        None, description="Cassandra: a PEM file of the authorities to trust. Default: the system's."
    )
    cassandra_cert: Place | None = Field(
        None, description="Cassandra: a PEM file with the certificate and key to present."
    )
    cassandra_check_address: bool = Field(
        True, description="Cassandra: require each node's certificate to name its IP address."
    )
