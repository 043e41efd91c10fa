"""A level's potentially visible set, and its solid and empty leaves."""
