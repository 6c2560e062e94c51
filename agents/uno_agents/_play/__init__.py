"""Games for people: playing one in the terminal, and replaying a record as text, a GIF or a page."""
