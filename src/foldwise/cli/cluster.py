"""Connects the command to a Dask cluster."""

from contextlib import ExitStack

from foldwise.errors import FoldwiseError

PATIENCE = 10  # seconds to wait for the scheduler, and then for its first worker

connection = ExitStack()  # closed when the command ends


def connect(address: str) -> None:
    """Run the rest of this command on the cluster at `address`."""
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError as error:
        raise FoldwiseError("--scheduler needs Dask; install foldwise's extra, cluster.") from error
    try:
        client = connection.enter_context(Client(address, timeout=PATIENCE))
        client.wait_for_workers(1, timeout=PATIENCE)
    except (OSError, ValueError) as error:
        raise FoldwiseError(
            f"No Dask scheduler with workers answers at {address}; start them or check it."
        ) from error
    connection.enter_context(parallel_config(backend="dask"))
