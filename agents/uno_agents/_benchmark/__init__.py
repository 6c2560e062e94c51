"""The tournament: suites, playing their shards anywhere, the statistics and the reports."""
