"""The learned belief: what the other hands hold, judged from how they have been played."""
