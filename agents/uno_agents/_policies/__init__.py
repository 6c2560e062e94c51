"""The built-in kinds of agent, and their files."""
