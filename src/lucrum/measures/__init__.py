"""Each item's part in the utility of an itemset, and how far its support is above chance."""
