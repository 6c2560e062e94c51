"""Tables as arrays: observations, the privileged state and rewards."""
