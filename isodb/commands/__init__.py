"""The commands, by subject. Each is a few lines over one call of the Python API."""
