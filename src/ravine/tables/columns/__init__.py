"""How each column is read: the evidence in its cells, the decision, and the conversion."""
