"""Inter-transaction, from "Mining Long High Utility Itemsets in Transaction Databases"."""
