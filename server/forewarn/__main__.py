import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working directory first on `sys.path`, where a project's `json.py` would
    # shadow the standard module.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        del sys.path[0]
    from forewarn.cli.main import main

    sys.exit(main())
