"""The batch as an operation of JAX. It needs the `jax` extra."""
