"""The error of default settings on 60 public tables, beside CatBoost and two other networks."""
