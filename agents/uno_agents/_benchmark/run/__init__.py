"""Playing a tournament's shards: here, in worker processes or on a Ray cluster."""
