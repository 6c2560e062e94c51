"""All that reaches into Numba's internals. docs/performance.md says what each part is worth."""
