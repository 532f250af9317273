"""Which rows of a sheet are data, and which are names, titles, comments or totals."""
