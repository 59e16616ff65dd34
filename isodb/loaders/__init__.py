"""One module a kind of source: file, checked frame, tables."""
