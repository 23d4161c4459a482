"""The searches: arrays in, arrays out; no files, names or printing."""
