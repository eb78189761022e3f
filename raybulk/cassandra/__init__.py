"""Cassandra as a target. Only `cluster` and the modules that use it need cassandra-driver."""
