"""The time of every feature, of prediction beside CatBoost, and of both at large sizes."""
