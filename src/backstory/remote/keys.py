"""The key file, and sealing objects with what it holds.

A random master key is wrapped under the passphrase. Each object has its own key, derived from the master key, a random
salt and the object's path, so no nonce repeats and no object can pass for another.
"""

import hashlib
import hmac
import os
import unicodedata
from functools import lru_cache

import msgspec
from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.translation import tr_later

FORMAT = 1
SCRYPT_COST = 1 << 17  # OWASP's figure with r=8 and p=1; it takes 128 MiB
_HIGHEST_COST = 1 << 20
_SALT_BYTES = 32
_NONCE = bytes(12)  # every key seals one message


class _KeyFile(Struct):
    format: int
    cost: int = 0
    salt: bytes = b""
    wrapped: bytes = b""
    checksum: str = ""  # tells damage from a wrong passphrase

    def expected_checksum(self) -> str:
        return hashlib.sha256(b"%d %b %b" % (self.cost, self.salt, self.wrapped)).hexdigest()


class Keys:
    def __init__(self, master: bytes) -> None:
        self._sealing, self._naming = (hmac.digest(master, use, "sha256") for use in (b"seal", b"name"))

    def name(self, data: bytes) -> str:
        """The same for the same bytes, and meaningless without the key."""
        return hmac.digest(self._naming, data, "sha256")[:16].hex()

    def seal(self, path: str, plain: bytes) -> bytes:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        salt = os.urandom(_SALT_BYTES)
        return salt + AESGCM(self._key(salt, path)).encrypt(_NONCE, plain, None)

    def unseal(self, path: str, sealed: bytes) -> bytes | None:
        """None if it was altered, or sealed under another key or path."""
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        try:
            return AESGCM(self._key(sealed[:_SALT_BYTES], path)).decrypt(_NONCE, sealed[_SALT_BYTES:], None)
        except InvalidTag:
            return None

    def _key(self, salt: bytes, path: str) -> bytes:
        return hmac.digest(self._sealing, salt + path.encode(), "sha256")


def new_key_file(passphrase: str) -> bytes:
    salt = os.urandom(_SALT_BYTES)
    file = _KeyFile(FORMAT, SCRYPT_COST, salt, _stretched(passphrase, salt, SCRYPT_COST).seal("", os.urandom(32)))
    file.checksum = file.expected_checksum()
    return msgspec.json.encode(file)


def is_key_file(data: bytes) -> bool:
    try:
        file = msgspec.json.decode(data, type=_KeyFile)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
    if file.format > FORMAT:
        message = tr_later(
            "The remote storage has format {version}, and this Backstory reads up to {newest}.",
            version=file.format,
            newest=FORMAT,
        )
        raise BackstoryError("newer_store", message, "Upgrade Backstory; nothing was changed.")
    return file.checksum == file.expected_checksum() and 1 < file.cost <= _HIGHEST_COST and file.cost.bit_count() == 1


def unlock(key_file: bytes, passphrase: str) -> Keys:
    file = msgspec.json.decode(key_file, type=_KeyFile)
    if not (master := _stretched(passphrase, file.salt, file.cost).unseal("", file.wrapped)):
        remedy = "Set remote.passphrase to the one that it was created with. Nothing was changed."
        raise BackstoryError("wrong_passphrase", "The passphrase does not open the remote storage.", remedy)
    return Keys(master)


@lru_cache(maxsize=4)
def _stretched(passphrase: str, salt: bytes, cost: int) -> Keys:
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

    # Keyboards and platforms spell one passphrase in several ways, and a file that holds it ends with a line break.
    typed = unicodedata.normalize("NFKC", passphrase).strip().encode(errors="surrogatepass")
    return Keys(Scrypt(salt, 32, cost, 8, 1).derive(typed))
