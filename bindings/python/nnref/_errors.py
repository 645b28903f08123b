"""The exceptions. Each carries the message that the command would print."""

from __future__ import annotations


class Error(Exception):
    """A model, a file or a request is wrong. `op` and `tensor` say where, if that is known."""

    def __init__(self, message: str, op: int | None = None, tensor: int | None = None) -> None:
        super().__init__(message)
        self.op = op
        self.tensor = tensor


class UnsupportedError(Error):
    """The model may be sound, but nnref cannot run it."""


class NotBuiltError(Error):
    """This installation lacks nnref's C part."""
