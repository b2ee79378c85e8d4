"""One parser for each trace format. Each consumes the lines of a stream that it recognizes."""
