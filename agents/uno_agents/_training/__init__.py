"""Training with MaskablePPO. This is the only package that imports torch."""
