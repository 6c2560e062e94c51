"""Language models: rating them through Inspect, and an environment to train them in, with its server."""
