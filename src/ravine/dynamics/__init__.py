"""Everything about dynamic systems: records in time, networks that run free, and their fit."""
