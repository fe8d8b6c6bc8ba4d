"""AWS clients, set up by the standard `AWS_…` variables, and their errors in the platform's terms.

This needs the `aws` extra, so import it, and any module that does, under `needing_extra`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config
from botocore.session import get_session
from botocore.utils import parse_timestamp

from kds_platform.errors import KdsError, TransientError, UsageError

Client = Any
REQUESTS_IN_FLIGHT = 32  # More only contend for the interpreter.

# Raised while a response's body is read, which is after the client's own retries have ended.
BROKEN_TRANSFERS = (exceptions.HTTPClientError, exceptions.IncompleteReadError, exceptions.FlexibleChecksumError)

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
_PASSING = ("Throttl", "SlowDown", "Timeout", "LimitExceeded", "ExpiredToken", "Concurrent", "Internal", "Aborted")
_NOT_FOUND = ("NoSuch", "NotFound", "NonExistent")
_BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "UnrecognizedClient", "InvalidClientTokenId")


def open_client(service: str) -> Client:
    """Clients are slow to make, keep their connections open, and can be shared between threads."""
    return _client(service, frozenset(each for each in os.environ.items() if each[0].startswith("AWS_")))


@lru_cache(maxsize=8)
def _client(service: str, variables: frozenset[tuple[str, str]]) -> Client:
    config = Config(
        retries={"mode": "standard", "total_max_attempts": int(os.environ.get("AWS_MAX_ATTEMPTS") or 5)},
        max_pool_connections=REQUESTS_IN_FLIGHT,
        connect_timeout=10,
        tcp_keepalive=True,
    )
    with translated_errors("open a client of", service, unavailable="SERVICE_UNAVAILABLE"):
        core = get_session()
        core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_parse_time)
        # boto3 alone, among AWS's SDKs, overlooks AWS_REGION.
        session = boto3.Session(region_name=os.environ.get("AWS_REGION"), botocore_session=core)
        return session.client(service, config=config)


def _parse_time(value: object) -> datetime:
    """botocore's own parser takes any spelling, and most of a listing's time."""
    if isinstance(value, str) and _ISO_TIME.fullmatch(value):
        return datetime.fromisoformat(value)
    parsed: datetime = parse_timestamp(value)
    return parsed


def error_code(error: exceptions.ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code", ""))


@contextmanager
def translated_errors(verb: str, target: str, *, unavailable: str) -> Iterator[None]:
    """`verb` and `target` complete "Could not …". `unavailable` is the code of a passing fault."""
    try:
        yield
    except exceptions.ClientError as error:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        raise refusal(error_code(error), f"Could not {verb} {target}", unavailable, status) from error
    except (exceptions.ConnectionError, exceptions.CredentialRetrievalError, *BROKEN_TRANSFERS) as error:
        cause = "its checksum did not match" if isinstance(error, exceptions.FlexibleChecksumError) else None
        raise TransientError(
            unavailable,
            f"Could not {verb} {target}: {cause or f'the connection to AWS failed ({type(error).__name__})'}. "
            "Check the network, then try again.",
        ) from error
    except exceptions.BotoCoreError as error:
        cause = " ".join(str(error).split()).removesuffix(".")
        raise UsageError(
            "AWS_NOT_CONFIGURED",
            f"Could not {verb} {target}: {cause}. Check the name, and set AWS_REGION and either AWS_PROFILE or "
            "AWS_ACCESS_KEY_ID with AWS_SECRET_ACCESS_KEY, unless the machine has a role.",
        ) from None


def refusal(code: str, failure: str, unavailable: str, status: int = 0) -> KdsError:
    """For an AWS error code, of a whole request or of one member of a batch."""
    if status >= 500 or status == 429 or any(word in code for word in _PASSING):
        return TransientError(unavailable, f"{failure}: AWS answered {code}. Try again.")
    if code.startswith(_BAD_CREDENTIALS):
        return UsageError("AWS_NOT_CONFIGURED", f"{failure}: AWS answered {code}. Check the AWS credentials.")
    if code == "InvalidObjectState":
        return UsageError("OBJECT_ARCHIVED", f"{failure}: it is in an archive storage class. Restore it first.")
    if status == 403 or "AccessDenied" in code:
        return UsageError(
            "ACCESS_DENIED", f"{failure}: AWS denied access. Grant the permissions that docs/production.md lists."
        )
    if any(word in code for word in _NOT_FOUND):
        return UsageError(
            "RESOURCE_NOT_FOUND", f"{failure}: AWS answered {code}. Check the name and the region, or create it."
        )
    return UsageError("AWS_REFUSED", f"{failure}: AWS answered {code}. Check the settings; `kds doctor` tries them.")
