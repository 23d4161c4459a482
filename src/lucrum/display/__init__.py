"""What people read: terminal tables, sentences, the workbook and the report."""
