"""What the text of one cell means: a number, a date, a category or a gap."""
