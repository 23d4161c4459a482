"""Files and frames to rows, and frames to files."""
