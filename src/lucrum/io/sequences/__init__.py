"""SPMF's sequence files, read with the pieces that read its transactions."""
