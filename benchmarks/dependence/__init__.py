"""The stated error against the true one, on made-up tables whose rows are not independent."""
