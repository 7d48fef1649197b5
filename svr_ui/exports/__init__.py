"""The ways that results leave the app."""
