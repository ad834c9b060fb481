"""Words how to add an optional package."""

import sys


def install_command(*packages: str) -> str:
    """Spell the command that installs into the environment that is running, activated or not."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {' '.join(packages)}"
