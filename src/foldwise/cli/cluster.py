"""Connects the command to a Dask cluster."""

import sys
from contextlib import ExitStack

from foldwise.common.errors import FoldwiseError
from foldwise.common.installing import install_command

PATIENCE = 10  # seconds to wait for the scheduler, and then for its first worker

connection = ExitStack()  # closed when the command ends


def connect(address: str) -> None:
    """Run the rest of this command on the cluster at `address`."""
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError as error:
        raise FoldwiseError(
            f"--scheduler needs Dask; run {install_command('distributed')}"
        ) from error
    try:
        client = connection.enter_context(Client(address, timeout=PATIENCE))
        client.wait_for_workers(1, timeout=PATIENCE)
    except (OSError, ValueError) as error:
        raise FoldwiseError(
            f"No Dask scheduler with workers answers at {address}; start them or check it."
        ) from error
    connection.enter_context(parallel_config(backend="dask"))


def lost_worker_errors() -> list[type[Exception]]:
    """List what a cluster raises when its workers die, without importing Dask to find out."""
    return [sys.modules["distributed"].KilledWorker] if "distributed" in sys.modules else []
