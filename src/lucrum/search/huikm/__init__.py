"""HUIKM, from "An Algorithm for Mining Fixed-Length High Utility Itemsets", for any range of lengths."""
