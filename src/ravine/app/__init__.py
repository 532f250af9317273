"""The front doors that speak HTTP: the app for people, and the service for programs."""
