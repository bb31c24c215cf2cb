"""Find the key, region and endpoint for a bucket as the AWS tools do, profiles included."""

import os
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from botocore.configprovider import ConfiguredEndpointProvider
from botocore.session import Session

from lineage.errors import RemoteError
from lineage.sync.remotes import checked_endpoint

if TYPE_CHECKING:
    from obstore.store import S3Credential

# botocore renews a key a quarter of an hour before it expires, so what it gives lasts this long.
_ASK_AGAIN = timedelta(minutes=9)


class AwsSettings:
    """`endpoint` is the one given, else the environment's, else the profile's; None for AWS."""

    def __init__(self, endpoint: str | None) -> None:
        self._session = session = Session()
        profile = session.get_scoped_config()
        configured = ConfiguredEndpointProvider(session.full_config, profile, "s3").provide()
        self.endpoint = checked_endpoint(
            endpoint or configured or os.getenv("AWS_ENDPOINT") or None
        )
        self.region: str | None = os.getenv("AWS_REGION") or session.get_config_variable("region")
        self.is_public = os.getenv("AWS_SKIP_SIGNATURE", "").lower() in ("1", "true", "yes", "on")
        if self.endpoint:
            # A cloud machine's own service has no key for another server, so it is not asked.
            session.get_component("credential_provider").remove("iam-role")

    def key(self) -> "S3Credential":
        if (found := self._session.get_credentials()) is None:
            raise RemoteError(
                f"there is no key for {self.endpoint or 'S3'}",
                "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. "
                "For a public bucket, set AWS_SKIP_SIGNATURE=true.",
            )
        key = found.get_frozen_credentials()
        # obstore panics at one in a header.
        if not all(
            part.isprintable() for part in (key.access_key, key.secret_key, key.token or "")
        ):
            raise RemoteError("the key for S3 has a line end in it", "Set it again without one.")
        return {
            "access_key_id": key.access_key,
            "secret_access_key": key.secret_key,
            "token": key.token,
            "expires_at": datetime.now(UTC) + _ASK_AGAIN,
        }
