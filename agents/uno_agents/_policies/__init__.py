"""The built-in agents, and finding an agent by its name."""
