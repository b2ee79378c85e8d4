"""An abstract interpreter of Python. It reads source and runs none of it."""
