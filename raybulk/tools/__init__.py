"""HBase's MapReduce tools: their arguments, translated into raybulk's settings."""
