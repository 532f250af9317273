"""Settings become a plan, the plan's networks are trained, and the trials become a model."""
