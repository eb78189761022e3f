"""raybulk timed beside its peers. `python -m benchmarks --help` tells how."""
