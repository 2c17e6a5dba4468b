"""Runs the tests in a forked process, so that a crash or a hang costs only one of them."""

import contextlib
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from ..building import Progress


@dataclass
class Lost:
    """The process gave no answer. `status` is as from os.waitpid, or None if its time ran out."""

    status: int | None


class Worker:
    """It answers each request with `serve(request)`. After a loss, the next request forks a new process."""

    def __init__(
        self, begin: Callable[[], None], serve: Callable[[Any], Any], end: Callable[[], None]
    ) -> None:
        self.begin, self.serve, self.end = begin, serve, end
        self.process = 0
        self.pipe: Connection

    def ask(self, request: object, timeout: float | None) -> Any:
        if self.process == 0:
            self.start()
        is_paused = False
        try:
            self.pipe.send(request)
            while self.pipe.poll(None if is_paused else timeout):
                kind, value = self.pipe.recv()
                if kind == "answer":
                    return value
                if kind == "error":
                    raise RuntimeError(f"in the process that runs the tests:\n{value}")
                if kind == "say":
                    Progress.say(value)
                else:
                    is_paused = value
        except (EOFError, ConnectionError):
            return Lost(self.reap())
        except BaseException:
            self.kill()
            raise
        self.kill()
        return Lost(None)

    def stop(self) -> None:
        if self.process != 0:
            with contextlib.suppress(ConnectionError):
                self.pipe.send(None)
            self.reap()

    def kill(self) -> None:
        os.kill(self.process, signal.SIGKILL)
        self.reap()

    def reap(self) -> int:
        _, status = os.waitpid(self.process, 0)
        self.pipe.close()
        self.process = 0
        return status

    def start(self) -> None:
        self.pipe, other = multiprocessing.Pipe()
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        self.process = os.fork()
        if self.process != 0:
            other.close()
            return
        self.pipe.close()
        try:
            self.answer_requests(other)
        except (EOFError, KeyboardInterrupt):
            pass
        except BaseException:
            other.send(("error", traceback.format_exc()))
        finally:
            os._exit(0)  # All that is left belongs to the parent.

    def answer_requests(self, pipe: Connection) -> None:
        Progress.say = lambda text: pipe.send(("say", text))
        Progress.pause = lambda is_paused: pipe.send(("pause", is_paused))
        self.begin()
        while (request := pipe.recv()) is not None:
            answer = self.serve(request)
            sys.stdout.flush()
            pipe.send(("answer", answer))
        self.end()
