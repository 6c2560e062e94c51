"""Showing a game as text or as a picture. Nothing here changes a game."""
