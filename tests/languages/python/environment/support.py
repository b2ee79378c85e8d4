from forewarn.languages.python.environment.discovery.uv_hash import hash_rust_path
from tests.cli.support import make_venv

METADATA = '# /// script\n# dependencies = ["gauges"]\n# ///\n'


def create_script_environment(uv_cache, script):
    """Create the environment that `uv run script` would, and return its site-packages."""
    return make_venv(uv_cache / "environments-v2" / f"{script.stem}-{hash_rust_path(script)}")
