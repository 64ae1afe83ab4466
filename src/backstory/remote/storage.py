"""A bucket or a folder, as named objects. Nothing here sees plain text."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from backstory.core.errors import BackstoryError
from backstory.core.redaction import MASK, redact
from backstory.core.text import one_line
from backstory.core.translation import Translatable, cleaned, tr_later
from backstory.remote.settings import RemoteSettings

if TYPE_CHECKING:
    from obstore.store import LocalStore, RetryConfig, S3Store

# obstore's own defaults keep trying for three minutes.
_RETRIES: "RetryConfig" = {"max_retries": 4, "retry_timeout": timedelta(seconds=20)}
# A query, or what stands before `@`. A secret key often holds slashes, so that no parser takes it for a password.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/]*|[^/:\[]*:(?!\d+/).*)@|\?.*")


class Storage:
    def __init__(self, settings: RemoteSettings) -> None:
        url = settings.url.strip()
        self.folder = _folder(url) if backend(url) == "folder" else None
        self.name = str(self.folder or shown(url))
        self._secrets = [] if self.folder else [key for key in (_keys(settings) or {}).values() if key]
        with self._explained():
            self._store = _folder_store(self.folder) if self.folder else _bucket_store(url, settings)

    def get(self, path: str) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            return bytes(self._store.get(path).bytes())
        return None

    def put(self, path: str, data: bytes) -> None:
        """All or nothing."""
        with self._explained():
            self._store.put(path, data, use_multipart=False)
            if self.folder:  # obstore does not flush, and an offload is about to delete the other copy
                with open(self.folder / path, "rb+") as file:
                    os.fsync(file.fileno())

    def create(self, path: str, data: bytes) -> None:
        """Unless it exists. Read it back to learn who won."""
        from obstore import exceptions

        with self._explained():
            if self.folder:  # obstore would make a hard link, which FAT and many network drives lack
                with suppress(FileExistsError), open(self.folder / path, "xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                return
            try:
                self._store.put(path, data, mode="create")
            except (exceptions.AlreadyExistsError, exceptions.PreconditionError):
                pass
            except exceptions.GenericError as error:
                if not re.search("Not ?Implemented", str(error)):  # not every provider has conditional writes
                    raise
                self._store.put(path, data)

    def paths(self, prefix: str) -> set[str]:
        with self._explained():
            return {found["path"] for page in self._store.list(prefix, chunk_size=1000) for found in page}

    def delete(self, path: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            self._store.delete(path)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from obstore import exceptions

        try:
            yield
        except (exceptions.BaseError, OSError) as error:
            is_denied = isinstance(error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError)
            raise self._failure(str(error), is_denied=is_denied) from None

    def _failure(self, text: str, *, is_denied: bool) -> BackstoryError:
        """One of obstore's errors as ours, without the keys."""
        if "NoSuchBucket" in text:
            return BackstoryError(
                "no_bucket", "The bucket of {name} does not exist.", "Create it first.", name=self.name
            )
        reason = text.partition("\n\nDebug source")[0]  # the rest is a Rust backtrace
        for secret in self._secrets:  # S3 quotes the request that it refuses
            reason = reason.replace(secret, MASK)
        reason = one_line(redact(reason), 400)
        if is_denied or re.search(r"\b(401 Unauthorized|403 Forbidden)", reason):
            return BackstoryError(
                "remote_denied", "{name} refused access ({reason}).", "Check the keys.", name=self.name, reason=reason
            )
        remedy = "Nothing was lost; run the command again when it is back."
        return BackstoryError(
            "remote_unreachable", "Could not use {name} ({reason}).", remedy, name=self.name, reason=reason
        )


def backend(url: str) -> str:
    return "s3" if "://" in url and not url.lower().startswith("file://") else "folder"


def shown(url: str) -> str:
    return url if backend(url) == "folder" else _CREDENTIALS.sub("", url)


def _folder(url: str) -> Path:
    if url.lower().startswith("file://"):
        from urllib.request import url2pathname

        host, path = urlsplit(url)[1:3]
        url = url2pathname(path if host in ("", "localhost") else f"//{host}{path}")  # a Windows share
    folder = Path(url).expanduser()
    if not folder.is_absolute():
        raise _bad_url(tr_later("{url!r} is neither an absolute path nor a bucket's address.", url=url))
    return folder


def _folder_store(folder: Path) -> "LocalStore":
    from obstore.store import LocalStore

    folder.mkdir(mode=0o700, exist_ok=True)  # not its parents: they may be a drive that is not mounted
    return LocalStore(folder)


def _bucket_store(url: str, settings: RemoteSettings) -> "S3Store":
    from obstore.store import S3Store

    from backstory.core.http import LOOPBACK, require_encryption

    environment = os.environ.get
    try:
        address = urlsplit(url)
        if address.scheme == "s3":
            location = address.netloc + address.path
            endpoint = settings.endpoint or environment("AWS_ENDPOINT_URL_S3") or environment("AWS_ENDPOINT_URL")
            endpoint = endpoint or environment("AWS_ENDPOINT")
        else:
            location, endpoint = unquote(address.path), f"{address.scheme}://{address.netloc}"
        server = urlsplit(endpoint or "https://")
    except ValueError:  # its text may quote a password
        raise _bad_url(tr_later("The address cannot be read.")) from None
    bucket, _, prefix = location.strip("/").partition("/")
    if any(_CREDENTIALS.search(each or "") for each in (url, endpoint)):
        raise _bad_url(
            tr_later("The address holds credentials; they go in remote.access_key_id and remote.secret_access_key.")
        )
    if server.scheme not in ("http", "https") or not bucket:
        raise _bad_url(tr_later("{url!r} is not the address of a bucket.", url=endpoint or url))
    require_encryption(server.geturl(), tr_later("the keys"))
    options: dict[str, Any] = {"endpoint": endpoint, "aws_endpoint_url_s3": endpoint, "region": settings.region}
    options["disable_bulk_delete"] = True  # objects go one at a time, and not every provider has the bulk call
    if keys := _keys(settings):
        options["credential_provider"] = lambda: keys
    elif not settings.instance_credentials:  # obstore would go on to ask the metadata address
        remedy = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or remote.instance_credentials on a cloud machine."
        raise BackstoryError("no_credentials", "There are no keys for {url}.", remedy, url=url)
    client: Any = {"allow_http": server.scheme == "http", "timeout": "5m", "read_timeout": "60s"}
    if server.hostname in LOOPBACK:  # naming a proxy that is never used is the only way to ignore the environment's
        client |= {"proxy_url": endpoint, "proxy_excludes": ",".join(LOOPBACK)}
    return S3Store(
        bucket,
        prefix=prefix or None,
        client_options=client,
        retry_config=_RETRIES,
        **{name: option for name, option in options.items() if option},
    )


def _keys(settings: RemoteSettings) -> dict[str, str | None] | None:
    name, secret, token = settings.access_key_id, settings.secret_access_key, None
    if not (name and secret):
        name, token = name or os.environ.get("AWS_ACCESS_KEY_ID", ""), os.environ.get("AWS_SESSION_TOKEN") or None
        secret = secret or os.environ.get("AWS_SECRET_ACCESS_KEY", "")
    keys = {"access_key_id": name.strip(), "secret_access_key": secret.strip(), "token": token, "expires_at": None}
    return keys if name and secret else None


def _bad_url(message: Translatable) -> BackstoryError:
    remedy = "remote.url takes a folder, s3://BUCKET/PREFIX or https://HOST/BUCKET/PREFIX."
    return BackstoryError("bad_remote", cleaned(message, redact), remedy)
