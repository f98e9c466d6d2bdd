"""Score, clean and cluster a user's own table."""
