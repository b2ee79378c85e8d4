"""The language server: an LSP front end for `Workspace`.

The event loop owns the open documents and everything sent to the client. Analysis runs in
worker processes, and other slow work in serial executors, which have one thread each.
"""
