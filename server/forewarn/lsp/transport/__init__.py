"""JSON-RPC, client capabilities and the threads that serve requests."""
