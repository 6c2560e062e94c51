"""Checking the engine's invariants in random play."""
