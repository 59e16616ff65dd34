"""A small simulated study with planted isoform-level truth, in the real file formats."""
