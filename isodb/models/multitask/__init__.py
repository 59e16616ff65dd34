"""The default method: one network for all terms."""
