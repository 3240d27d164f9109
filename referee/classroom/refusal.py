"""Why a submission or a call is turned down."""

from typing import Literal

from referee.errors import InputError

Code = Literal[
    "DEADLINE_EXCEEDED",
    "FAILED_PRECONDITION",
    "INVALID_ARGUMENT",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "UNAUTHENTICATED",
]


class Refusal(InputError):
    """With the kind of reason, named as a gRPC status.

    Any other `InputError` reaches a caller as NOT_FOUND.
    """

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code
