"""Running tasks here, on several cores or on a Dask cluster, so that one failure stops nothing."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from streamer.errors import DyadscopeError, missing_extra

NO_STATUS_PAGES = {f"distributed.{part}.http.routes": () for part in ("scheduler", "worker")}

K = TypeVar("K")
T = TypeVar("T")


class Workers:
    """A cluster is started, or joined, only once there is work for it."""

    def __init__(self, *, jobs: int = 1, scheduler: str | None = None) -> None:
        self._jobs, self._scheduler = jobs, scheduler
        self._client: Any = None
        self._opened = ExitStack()

    def run(self, tasks: Mapping[K, Callable[[], T]]) -> Iterator[tuple[K, T | DyadscopeError]]:
        """Each task's key with its result or its failure, in the order in which they end."""
        if not tasks or (self._jobs == 1 and not self._scheduler):
            yield from ((key, attempt(task)) for key, task in tasks.items())
            return
        self._client = self._client or self._connect(len(tasks))
        from distributed import KilledWorker, as_completed

        keys = {self._client.submit(attempt, task, pure=False): k for k, task in tasks.items()}
        for future in as_completed(keys, loop=self._client.loop):
            try:
                result = future.result()
            except KilledWorker:
                result = DyadscopeError("Every worker that took it died, perhaps out of memory.")
            except Exception as error:  # `attempt` raises nothing, so the cluster itself failed
                raise DyadscopeError(
                    f"The cluster failed ({type(error).__name__}: {error}). Check that its workers "
                    "have this version of dyadscope, then run the command again to resume."
                ) from error
            yield keys.pop(future), result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def _connect(self, tasks: int) -> Any:
        try:
            import dask
            from distributed import Client, LocalCluster
        except ImportError as error:
            raise missing_extra(
                "--scheduler" if self._scheduler else "--jobs", "cluster"
            ) from error
        self._opened.enter_context(dask.config.set(NO_STATUS_PAGES))
        cluster = self._scheduler or self._opened.enter_context(
            LocalCluster(
                n_workers=min(self._jobs, tasks),
                threads_per_worker=1,
                memory_limit=0,  # also keeps voiceprints from being spilled to disk
                security=True,  # or any account on this computer could send the workers code
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            return self._opened.enter_context(Client(cluster, set_as_default=False))
        except (OSError, ValueError) as error:
            raise DyadscopeError(
                f"No Dask scheduler answers at {self._scheduler}. Check the address."
            ) from error


def attempt(task: Callable[[], T]) -> T | DyadscopeError:
    try:
        return task()
    except DyadscopeError as error:
        return DyadscopeError(str(error))  # without the traceback, which may hold audio
    except Exception as error:  # among hundreds of recordings, even a bug must cost only one
        return DyadscopeError(f"An unexpected error: {type(error).__name__}: {error}.")
