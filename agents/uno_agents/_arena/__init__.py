"""Playing given deals between given agents, and measuring the result."""
