"""One module per layout or file format, reading and writing."""
