"""HBase's own wire protocol, and the one NameNode call that a secured load needs."""
