"""Why a download failed, in words that say what to do. It reads the errors of any HTTP library."""

import ssl
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Protocol

_NOT_READY = (ssl.SSLWantReadError, ssl.SSLWantWriteError)  # no failures, though they can precede a timeout


class Response(Protocol):
    status_code: int
    headers: Mapping[str, str]


def explanation(error: BaseException) -> str | None:
    """For a certificate, another failure of TLS, or a rate limit. None for anything else."""
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"the server's certificate cannot be verified ({cause.verify_message.rstrip('.')}). If your network "
                "signs traffic with an authority of its own, set REQUESTS_CA_BUNDLE and SSL_CERT_FILE to a file that "
                "holds its certificate"
            )
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, _NOT_READY):
            return f"the secure connection failed ({cause.reason})"
    response = response_of(error)
    if response is None or not is_rate_limit(response):
        return None
    seconds = seconds_to_wait(response)
    when = "later" if seconds is None else f"in {seconds} seconds"
    return f"the server's rate limit ({response.status_code}) has been reached. Try again {when}"


def is_about_certificate(error: BaseException) -> bool:
    return any(isinstance(cause, ssl.SSLCertVerificationError) for cause in _causes(error))


def response_of(error: BaseException) -> Response | None:
    """The server's answer, if that is what the error is about."""
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        if response is not None:
            return response
    return None


def is_rate_limit(response: Response) -> bool:
    if response.status_code == HTTPStatus.FORBIDDEN:  # GitHub also answers so, and adds one of these headers
        return "Retry-After" in response.headers or response.headers.get("X-RateLimit-Remaining") == "0"
    return response.status_code == HTTPStatus.TOO_MANY_REQUESTS


def seconds_to_wait(response: Response) -> int | None:
    wait = response.headers.get("Retry-After", "")
    return int(wait) if wait.isdecimal() else None


def _causes(error: BaseException) -> Iterator[BaseException]:
    """The error, the one that led to it, and so on. Libraries wrap the one that matters several times over."""
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in seen:
        yield cause
        seen.append(cause)
        cause = cause.__cause__ or cause.__context__
