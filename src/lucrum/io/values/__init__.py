"""What cells mean: numbers, dates and SQL expressions."""
