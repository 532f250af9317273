"""Reasons, the best settings and the next experiments, beside their peers."""
