"""SPMF's and FIMI's text, read and written by kernels."""
