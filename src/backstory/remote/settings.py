"""The `[remote]` settings."""

from backstory.core.settings import Section


class RemoteSettings(Section, frozen=True):
    section = "remote"
    url: str = ""  # a folder, s3://BUCKET/PREFIX, or https://HOST/BUCKET/PREFIX; empty: off
    passphrase: str = ""  # the same on every machine; better set as BACKSTORY_REMOTE_PASSPHRASE
    machine: str = ""  # what other machines call this one; by default its host name at the first sync
    endpoint: str = ""  # for s3:// on another provider than AWS; by default AWS_ENDPOINT_URL
    region: str = ""  # by default AWS_REGION, else us-east-1
    access_key_id: str = ""  # by default AWS_ACCESS_KEY_ID
    secret_access_key: str = ""  # by default AWS_SECRET_ACCESS_KEY
    instance_credentials: bool = False  # without keys, ask the cloud's metadata service for the machine's role
    offload: bool = False  # let the daemon offload cold sessions
    cold_days: int = 365  # a session is cold after this long without activity
    offload_gone: bool = False  # also offload sessions whose log is gone, leaving the remote copy as the only one
