"""The table as a web page draws it, for the replay and for the game in the browser."""
