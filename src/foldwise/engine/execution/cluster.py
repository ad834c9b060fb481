"""Runs tasks on a Dask cluster, sending each large table to each worker once."""

import io
import pickle
from collections import OrderedDict
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle
import numpy as np
from distributed import as_completed
from narwhals.dependencies import is_into_dataframe
from scipy import sparse

from foldwise.common import threads
from foldwise.common.errors import FoldwiseError
from foldwise.engine.execution.fingerprint import fingerprint

LARGE = 2_000  # cells from which a table is sent by itself
KEPT_TABLES = 32  # left on the workers for the next study
IN_FLIGHT = 2_000  # tasks handed to the scheduler at a time
ATTEMPTS = 4

_sent: WeakKeyDictionary[Any, OrderedDict[str, Any]] = WeakKeyDictionary()


def on_cluster(
    client: Any, work: Callable[[Any], Any], tasks: Mapping[int, Any]
) -> Generator[tuple[int, Any], None, None]:
    """Yield `(index, work(task))` as tasks finish. Data lost with a worker is sent again."""
    pending, failures = dict(tasks), 0
    while pending:
        parcel = _Parcel(client)
        packed = client.scatter(parcel.pack(work), broadcast=True, hash=False)
        futures = {}
        try:
            for index, task in islice(pending.items(), IN_FLIGHT):
                payload = parcel.pack(task)
                futures[client.submit(_do, packed, payload, dict(parcel.tables), pure=False)] = (
                    index
                )
            for future in as_completed(futures, loop=client.loop):
                result = future.result()
                del pending[futures[future]]
                yield futures[future], result
        except CancelledError as error:
            _sent.pop(client, None)
            if (failures := failures + 1) == ATTEMPTS:
                raise FoldwiseError(
                    "The cluster keeps losing its workers; give them more memory, or run locally."
                ) from error
        finally:
            client.cancel([future for future in futures if not future.done()])


class _Parcel:
    """Pickles values, with each large table replaced by the key of its copy on the workers."""

    def __init__(self, client: Any) -> None:
        self.client, self.tables = client, dict[str, Any]()
        self._keys: dict[int, tuple[str, Any]] = {}

    def pack(self, value: Any) -> bytes:
        stream, key_of = io.BytesIO(), self._key_of

        class Packer(cloudpickle.Pickler):
            def persistent_id(self, part: Any) -> str | None:
                return key_of(part)

        Packer(stream).dump(value)
        return stream.getvalue()

    def _key_of(self, part: Any) -> str | None:
        is_table = is_into_dataframe(part) or isinstance(part, np.ndarray) or sparse.issparse(part)
        if not is_table or np.prod(part.shape) < LARGE:
            return None
        if id(part) not in self._keys:
            # By content, since the user may change an array between studies.
            key, sent = fingerprint(part), _sent.setdefault(self.client, OrderedDict())
            if key not in sent or sent[key].status != "finished":
                (sent[key],) = self.client.scatter([part], broadcast=True, hash=False)
            sent.move_to_end(key)
            self._keys[id(part)], self.tables[key] = (key, part), sent[key]
            while len(sent) > KEPT_TABLES:
                sent.popitem(last=False)
        return self._keys[id(part)][0]


def _do(work: bytes, task: bytes, tables: dict[str, Any]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: str) -> Any:
            return tables[key]

    with threads.using(1):
        return Unpacker(io.BytesIO(work)).load()(Unpacker(io.BytesIO(task)).load())
