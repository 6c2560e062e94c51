"""Exact answers for small games: best responses, NashConv and equilibria."""
