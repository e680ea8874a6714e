"""`serve --workers`: one process accepts the connections, and deals them out in turn to the others.

Workers that shared the listening socket would not share the load: the first to wake takes all that wait.
"""

import logging
import multiprocessing
import signal
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from starlette.types import ASGIApp

from rejoinder.errors import InputError, RejoinderError
from rejoinder.runtime.workers import WorkerError
from rejoinder.web.server import StoppableServer

logger = logging.getLogger("rejoinder")

AppMaker = Callable[[], ASGIApp]  # called in each worker, so it must be picklable


def run_workers(
    listener: socket.socket, count: int, make_app: AppMaker, on_ready: Callable[[], object]
) -> None:
    """Serve until SIGINT or SIGTERM, and return once the running requests are answered."""
    if not hasattr(socket, "send_fds"):
        raise InputError(
            "--workers needs Linux or macOS. Run several servers behind a load balancer instead."
        )
    workers: deque[_Worker] = deque()
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        workers.extend(_Worker(make_app) for _ in range(count))
        for worker in workers:
            worker.wait_until_ready()
        on_ready()
        _deal(listener, workers, make_app)
    except KeyboardInterrupt:
        pass
    finally:
        listener.close()
        try:
            for worker in workers:
                worker.dismiss()
            for worker in workers:
                worker.process.join()
        finally:  # a second Ctrl-C does not wait
            for worker in workers:
                worker.process.kill()
            signal.signal(signal.SIGTERM, before)


def _deal(listener: socket.socket, workers: deque["_Worker"], make_app: AppMaker) -> None:
    listener.setblocking(False)
    while workers:
        can_serve = any(worker.is_ready for worker in workers)
        sources: list[Any] = [worker.news for worker in workers] + [listener] * can_serve
        woken = wait(sources)
        for worker in [worker for worker in workers if worker.news in woken]:
            _hear_from(worker, workers, make_app)
        if woken == [listener]:
            with suppress(BlockingIOError, ConnectionError), listener.accept()[0] as connection:
                for _ in range(len(workers)):
                    workers.rotate(-1)
                    if workers[0].take(connection):
                        break
    raise WorkerError(
        "Every worker has stopped, and none could be started again. The messages above say why."
    )


def _hear_from(worker: "_Worker", workers: deque["_Worker"], make_app: AppMaker) -> None:
    """Handle a worker's pipe: the outcome of its start or, once it is running, its death."""
    if worker.is_ready:
        logger.error("A worker died, perhaps for lack of memory. Starting another.")
        workers.append(_Worker(make_app))
    else:
        try:
            worker.wait_until_ready()
            return
        except (RejoinderError, OSError) as error:
            logger.error("A worker could not be started. %s", error)
    workers.remove(worker)
    worker.dismiss()
    worker.process.join()


class _Worker:
    def __init__(self, make_app: AppMaker) -> None:
        context = multiprocessing.get_context("spawn")
        self._connections, theirs = socket.socketpair()
        self._connections.setblocking(False)  # a worker that is stuck must not stop the others
        self.news, telling = context.Pipe(duplex=False)  # gets None when it is ready, or its error
        self.is_ready = False
        self.process = context.Process(target=_work, args=(make_app, theirs, telling))
        with theirs, telling:
            self.process.start()

    def wait_until_ready(self) -> None:
        try:
            failure = self.news.recv()
        except EOFError:
            raise WorkerError(
                "A worker died as it started. If memory ran out, give fewer --workers."
            ) from None
        if failure:
            raise failure
        self.is_ready = True

    def take(self, connection: socket.socket) -> bool:
        with suppress(OSError):
            return self.is_ready and bool(socket.send_fds(self._connections, [b"."], [connection.fileno()]))
        return False

    def dismiss(self) -> None:
        self._connections.close()
        if not self.is_ready:
            self.process.terminate()


def _work(make_app: AppMaker, connections: socket.socket, telling: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process of the terminal
    try:
        app = make_app()
    except (RejoinderError, OSError) as error:
        telling.send(error)
        return
    server = StoppableServer(app, lambda: telling.send(None))
    source = _DealtConnections(fileno=connections.detach())
    source.on_closed = server.stop
    server.run([source])


class _DealtConnections(socket.socket):
    """To asyncio, a listening socket. The worker stops when the dealer closes it, or is killed."""

    on_closed: Callable[[], None]

    def listen(self, backlog: int = 0, /) -> None:
        """Does nothing: the parent process listens, and passes connections on."""

    def accept(self) -> tuple[socket.socket, Any]:
        message, descriptors, _, _ = socket.recv_fds(self, 1, 1)
        if not message:
            self.on_closed()
        if not descriptors:
            raise BlockingIOError
        return socket.socket(fileno=descriptors[0]), None
