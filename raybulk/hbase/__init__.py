"""HBase as a target."""
