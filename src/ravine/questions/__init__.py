"""Questions beyond a prediction: why it is so, which settings are best, and what to try next."""
