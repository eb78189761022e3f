"""Settings: one model behind flags, job files and Python arguments."""
