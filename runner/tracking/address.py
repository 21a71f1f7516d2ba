"""Where runs are tracked."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode

from runner.config.credentials import conceal, reveal
from runner.record import Job

DEFAULT_STORE = Path("outputs/mlflow.db")
ARTIFACTS = "mlartifacts"
SQLITE = "sqlite:///"
ROUTING_KEYS = ("host", "port", "unix_socket", "user", "sslmode", "charset", "driver")  # hold no secret


def sqlite_uri(file: Path) -> str:
    return SQLITE + file.expanduser().resolve().as_posix().replace("%", "%25").replace("?", "%3F")


@dataclass(frozen=True)
class Address:
    uri: str  # with its credentials; str() leaves them out
    own: bool = False  # the default store, which nobody named. No other is ever migrated

    @classmethod
    def of(cls, uri: str | None) -> "Address":
        """The store in effect. A path means a SQLite file, and is made absolute."""
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI")
        if not uri:
            return cls(sqlite_uri(DEFAULT_STORE), own=True)
        if uri.startswith(SQLITE):
            path, mark, query = uri.removeprefix(SQLITE).partition("?")
            return cls(sqlite_uri(Path(unquote(path))) + mark + query)
        if uri.endswith(".db") and "://" not in uri:
            return cls(sqlite_uri(Path(uri)))
        return cls(reveal(uri))

    @classmethod
    def holding(cls, job: Job) -> "Address":
        """The store of a logged job. If the two were moved or copied together, the one now beside it."""
        address = cls.of(job.tracking_uri)
        if address.file is None:
            return address
        for folder in (*job.folder.resolve().parents, DEFAULT_STORE.parent):
            if (folder / address.file.name).is_file() and (folder / ARTIFACTS / str(job.run_id)).is_dir():
                address = cls(sqlite_uri(folder / address.file.name))
                break
        usual = cls.of(None)
        return usual if usual.uri == address.uri else address

    def __str__(self) -> str:
        return conceal(self.uri)

    @property
    def file(self) -> Path | None:
        if not self.uri.startswith(SQLITE):
            return None
        return Path(unquote(self.uri.removeprefix(SQLITE).partition("?")[0]))

    @property
    def is_server(self) -> bool:
        return re.match("https?://", self.uri) is not None

    @property
    def is_database(self) -> bool:
        return re.match(r"(sqlite|postgresql|mysql|mssql)(\+\w+)?://", self.uri) is not None

    @property
    def artifacts(self) -> Path:
        """Where a new experiment in a database keeps its files."""
        return (self.file or DEFAULT_STORE.resolve()).with_name(ARTIFACTS)

    def option(self) -> list[str]:
        """What another command needs to find this store: all of a database's address but its secrets."""
        if self.uri == Address.of(None).uri:
            return []
        if self.file or not self.is_database:
            return [f"uri={self}"]
        place, _, query = re.sub(r"(?<=://)([^:@/]*):\S*@", r"\1@", self.uri).partition("?")
        routing = urlencode([pair for pair in parse_qsl(query) if pair[0] in ROUTING_KEYS], safe="/")
        return [f"uri={place}?{routing}" if routing else f"uri={place}"]

    @property
    def has_password(self) -> bool:
        return not self.file and re.search(r"://[^:@/]*:\S*@|[?&]password=", self.uri) is not None
