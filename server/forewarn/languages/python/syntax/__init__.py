"""Reading and parsing Python, and queries that need no evaluation."""
