"""What a rule means: its patterns as flat queries, its guards, and its right side."""
