"""Scores someone else's predictions, and names what their file shows to be going wrong."""
