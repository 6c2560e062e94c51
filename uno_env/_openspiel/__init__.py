"""The games for OpenSpiel: the whole game, and the small ones with cards as chance outcomes."""
