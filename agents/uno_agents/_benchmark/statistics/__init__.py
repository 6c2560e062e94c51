"""From the winners of games to scores, ratings and their intervals."""
