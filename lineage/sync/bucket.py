"""A remote in S3-compatible storage. Its conditional put is all the locking there is."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from lineage.errors import RemoteError, how_to_install
from lineage.store.catalog import Catalog
from lineage.sync.remotes import Remote

try:
    from botocore.exceptions import BotoCoreError, ClientError
    from obstore import exceptions
    from obstore.store import S3Store

    from lineage.sync.aws import AwsSettings
except ImportError:
    raise RemoteError("a remote in S3 needs obstore and botocore", how_to_install("s3")) from None

# An empty object that stays, so that one refused put is all that a later test takes.
_PROBE = "conditional-write-test"
_CHECK_SETTINGS = (
    "Check the bucket, the endpoint and AWS_REGION, and AWS_PROFILE or AWS_ACCESS_KEY_ID and "
    "AWS_SECRET_ACCESS_KEY."
)
_HINTS = {
    "ExpiredToken": "Sign in again, as with `aws sso login`, or set a new AWS_SESSION_TOKEN.",
    "AccessDenied": "A pull needs to list and get objects, and a push also to put and delete them.",
    "RequestTimeTooSkewed": "Set this machine's clock.",
}


class Bucket:
    def __init__(self, remote: Remote) -> None:
        self._url = remote.url
        with self._reaching():
            aws = AwsSettings(remote.endpoint)
            if not aws.is_public:
                aws.key()  # an error inside obstore's call would lose its words
            # `endpoint` would give way to AWS_ENDPOINT_URL_S3. `from_url` refuses this key.
            config = {"aws_endpoint_url_s3": aws.endpoint, "region": aws.region}
            place = S3Store.from_url(remote.url)
            self._store = S3Store(
                place.config["bucket"],
                prefix=place.prefix,
                config={name: value for name, value in config.items() if value},  # type: ignore[arg-type]
                credential_provider=None if aws.is_public else aws.key,
                # Not every server can delete in bulk, and an erasure has to reach them all.
                disable_bulk_delete=True,
                client_options={
                    "allow_http": (aws.endpoint or "").startswith("http://"),
                    "timeout": timedelta(minutes=10),
                },
                retry_config={"max_retries": 4},
            )

    def names(self, folder: str) -> list[str]:
        with self._reaching():
            listed = self._store.list(folder).collect()
        return [each["path"].removeprefix(f"{folder}/") for each in listed]

    def sizes(self) -> dict[str, int]:
        with self._reaching():
            return {each["path"]: each["size"] for page in self._store.list() for each in page}

    def begin_push(self) -> None:
        """No `gc` runs in a bucket. But some servers and proxies drop a put's condition."""
        with suppress(exceptions.AlreadyExistsError), self._reaching(exceptions.AlreadyExistsError):
            for _ in range(2):
                self._store.put(_PROBE, b"", mode="create")
            raise RemoteError(
                f"{self._url} ignores conditional writes (If-None-Match), so one push could "
                "overwrite another, and nothing was pushed",
                "Upgrade the server, or use one that has them, such as AWS S3 or MinIO.",
            )

    def read(self, path: str) -> bytes:
        with self._reaching(FileNotFoundError):
            return bytes(self._store.get(path).bytes())

    def write(self, path: str, data: bytes) -> None:
        # The parts of an interrupted multipart upload would outlast an erasure, unseen.
        with self._reaching():
            self._store.put(path, data, use_multipart=False)

    def publish(self, path: str, data: bytes) -> bool:
        try:
            with self._reaching(exceptions.AlreadyExistsError):
                self._store.put(path, data, mode="create")
        except exceptions.AlreadyExistsError:
            # A put that was retried collides with itself. And obstore raises this too where
            # another put was only under way (409), and may have come to nothing.
            with suppress(FileNotFoundError):
                return self.read(path) == data
            return False
        return True

    def delete(self, paths: list[str]) -> None:
        if paths:
            with self._reaching():
                self._store.delete(paths)

    def undeleted(self, catalog: Catalog) -> list[str]:
        return sorted(catalog.discarded_paths() & self.sizes().keys())

    def clear_cache(self) -> None:
        """Nobody works in a bucket, so it has none."""

    @contextmanager
    def _reaching(self, *expected: type[Exception]) -> Iterator[None]:
        try:
            yield
        except expected:
            raise
        except (exceptions.BaseError, BotoCoreError, ClientError, OSError, ValueError) as error:
            reason = _reason(str(error))
            hint = _HINTS.get(reason.partition(":")[0], _CHECK_SETTINGS)
            raise RemoteError(f"{self._url} cannot be used: {reason}", hint) from None


def _reason(error: str) -> str:
    """The server's code and message, or else the innermost cause. Its answer may also repeat the
    key or the token, so no more of that is shown."""
    said, _, details = error.partition("\n\nDebug source:")
    found = (re.search(rf"<{tag}>([^<]+)</{tag}>", said) for tag in ("Code", "Message"))
    parts = [html.unescape(each[1]) for each in found if each]
    first = re.split(r"<|\n", said)[0].rstrip(": ")
    parts = parts or [first, *re.findall(r'(?:message|error): "([^"\n]+)"', details)[-1:]]
    return "".join(filter(str.isprintable, " ".join(": ".join(parts).split())))[:500]
