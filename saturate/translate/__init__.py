"""Programs into terms, and the chosen terms back into programs."""
