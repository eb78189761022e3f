"""Tables, snapshots and folders of HFiles as Arrow data."""
