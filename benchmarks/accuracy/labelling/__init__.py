"""Programs that produce labels by running the code. They run in the libraries' environment."""
