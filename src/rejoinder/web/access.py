"""Where a server listens, and who may call it."""

import hmac
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from urllib.parse import urlsplit

from rejoinder.errors import InputError

KEY_VARIABLE = "REJOINDER_API_KEY"
DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


@dataclass(frozen=True)
class Access:
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT  # 0 takes any free port
    allowed_hosts: tuple[str, ...] = ()  # in lower case, each a name with or without a port
    key: str | None = field(default=None, repr=False)

    @classmethod
    def from_options(cls, host: str, port: int, allowed_hosts: Iterable[str] | None = None) -> "Access":
        """Check the options, and read the key from the environment."""
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} cannot be sent in a header. Use only printable ASCII in it.")
        access = cls(host.strip("[] "), port, tuple(map(_authority, allowed_hosts or ())), key or None)
        access.require_key_off_loopback()
        return access

    def for_owner(self) -> tuple["Access", str]:
        """This access with a key, made for the run if none is set, and the ending of the owner's link."""
        import secrets  # here, since --help imports this module

        if self.key:
            return self, f" (the key is {KEY_VARIABLE})"
        key = secrets.token_urlsafe(24)
        return replace(self, key=key), f"#{key}"

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def is_private(self) -> bool:
        """Whether only this machine's users call it: an allowed host means that a proxy lets others in."""
        return self.is_loopback and not self.allowed_hosts

    def require_key_off_loopback(self) -> None:
        if not (self.key or self.is_loopback):
            raise InputError(
                f"--host {self.host} lets other machines in, so it needs an API key. Set {KEY_VARIABLE} to a "
                'long secret, such as the output of: python -c "import secrets; print(secrets.token_hex())"'
            )

    def accepts_host(self, header: str) -> bool:
        """Whether a Host header may be ours. This stops DNS rebinding, which needs a name, not an address."""
        name = _name_in(header)
        if name is None:
            return False
        if is_loopback(name) or name in (self.host.lower(), *map(_name_in, self.allowed_hosts)):
            return True
        return not self.is_loopback and _is_address(name)

    def accepts_origin(self, origin: str, host: str) -> bool:
        scheme, _, authority = origin.lower().partition("://")
        return scheme in ("http", "https") and authority in (host.lower(), *self.allowed_hosts)

    def accepts_key(self, authorization: str) -> bool:
        scheme, _, given = authorization.partition(" ")
        if self.key is None:
            return True
        return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self.key.encode())


def is_loopback(name: str) -> bool:
    return name.lower() == "localhost" or (_is_address(name) and ip_address(name).is_loopback)


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _name_in(authority: str) -> str | None:
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == authority and "@" not in authority else None


def _authority(option: str) -> str:
    """The host and port of an --allowed-host, which may be a whole URL pasted from a browser."""
    authority = option.strip().lower().split("://")[-1].partition("/")[0]
    if not _name_in(authority) or "*" in authority or "," in authority:
        raise InputError(
            f"--allowed-host {option!r} is not one host name. Give a name such as bot.example.com, "
            "and repeat the option for more."
        )
    return authority.removesuffix(":443").removesuffix(":80")
