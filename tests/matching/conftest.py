from tests.index.fixtures import *  # noqa: F403
