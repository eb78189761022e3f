"""The range sort: from splits of input to sorted ranges of records, and on to files."""
