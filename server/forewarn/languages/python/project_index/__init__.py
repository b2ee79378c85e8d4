"""What the files of a project import, write and call, found without evaluating them."""
