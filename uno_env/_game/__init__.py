"""One game: its rules, its moves by name, its history and its record."""
