"""The environments: PettingZoo's two, Gymnasium's two, and `BatchEnv`. They step games, and may show them."""
