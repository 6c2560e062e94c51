"""A tournament's results as text, files and a page."""
