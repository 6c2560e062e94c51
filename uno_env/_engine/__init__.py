"""The rules of the game, compiled with Numba. Nothing here knows of rewards, tensors or Gymnasium."""
