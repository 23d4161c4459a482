"""The HTML report, and the display in notebooks."""
