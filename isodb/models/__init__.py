"""Arrays in, arrays out: no SQL, no paths, no printing."""
