"""This workstation's PACS, senders and watched folder. By default there is none of them."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from vfdesk.atomic_files import write_whole
from vfdesk.errors import RefusalError
from vfdesk.pacs.clinic.places import settings_file
from vfdesk.phrases import phrase


def _ae_title(text: str) -> str:
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", text):
        raise RefusalError(
            phrase("'{}' is not an AE title", text),
            "Use 1 to 16 plain letters, digits or signs, without a backslash",
        )
    return text


def _host(text: str) -> str:
    if text and not re.fullmatch(r"[\w.-]{1,253}|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", text):
        raise RefusalError(
            phrase("'{}' is not a host", text), "Give a name or an IP address alone, without the port"
        )
    return text


def _ip_address(text: str) -> str:
    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        raise RefusalError(phrase("'{}' is not an IP address", text), "Write it like 192.168.1.20") from None


def _port(number: int) -> int:
    if not 0 < number < 2**16:
        raise RefusalError(phrase("{} is not a port", number), "Give a number from 1 to 65535")
    return number


AeTitle = Annotated[str, AfterValidator(_ae_title)]
IpAddress = Annotated[str, AfterValidator(_ip_address)]
Port = Annotated[int, AfterValidator(_port)]


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)


class Sender(_Checked):
    ae_title: AeTitle
    address: IpAddress

    def __str__(self) -> str:
        return f"{self.ae_title}@{self.address}"


class Settings(_Checked):
    ae_title: AeTitle = "VFDESK"
    host: Annotated[str, AfterValidator(_host)] = ""
    port: Port = 104
    pacs_ae_title: AeTitle = "ANY-SCP"
    tls: bool = False
    move: bool = False  # retrieve by C-MOVE, not C-GET
    wait_s: float = Field(default=30, gt=0, le=3600)  # of silence, before a peer counts as dead
    largest_mb: int = Field(default=400, gt=0, le=400)  # of one object; the readers take no more
    trusted: str = ""  # these three are PEM files
    certificate: str = ""
    key: str = ""
    receive: bool = False
    listen_address: IpAddress = "0.0.0.0"
    listen_port: Port = 11112
    receive_tls: bool = False
    senders: tuple[Sender, ...] = ()
    watched_folder: str = ""
    library: str = ""  # where arrivals are filed, so that opening another library does not divert them

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.receive and not self.senders:
            raise RefusalError("Receiving is on, but no sender is listed", "List one, or turn receiving off")
        if self.receive and self.receive_tls and not (self.trusted and self.certificate):
            raise RefusalError(
                "Receiving over TLS needs this workstation's certificate and the trusted certificates",
                "Choose both files",
            )
        if self.move and not self.receive:
            raise RefusalError(
                "With C-MOVE the PACS calls back, but receiving is off",
                "Turn receiving on and list the PACS as a sender, or retrieve by C-GET",
            )
        return self

    @property
    def pacs(self) -> str:
        return f"{self.pacs_ae_title} at {self.host} port {self.port}"

    @property
    def intake(self) -> str:
        """What arrives by itself, in words. Empty if nothing does."""
        watching = f"Watching {self.watched_folder}." if self.watched_folder else ""
        where = f"as {self.ae_title} on port {self.listen_port}{', over TLS' if self.receive_tls else ''}"
        return f"{watching} Receiving {where}.".strip() if self.receive else watching

    def changed(self, **changes: Any) -> "Settings":
        try:
            return Settings.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            raise RefusalError(_first_fault(error), "Correct it") from None


def parse_sender(text: str) -> Sender:
    ae_title, sign, address = text.rpartition("@")
    if not sign:
        raise RefusalError(
            phrase("'{}' is not a sender", text), "Write its AE title and address: CAMERA@192.168.1.20"
        )
    return Sender(ae_title=ae_title, address=address)


def load_settings() -> Settings:
    remedy = "Correct that file, or delete it and set the connection up again"
    try:
        return Settings.model_validate_json(settings_file().read_bytes())
    except FileNotFoundError:
        return Settings()
    except OSError as error:
        fault = str(error.strerror)
    except ValidationError as error:
        fault = _first_fault(error)
    except RefusalError as refusal:
        fault = refusal.cause
    raise RefusalError(phrase("The settings in {} cannot be used ({})", settings_file(), fault), remedy)


def store_settings(settings: Settings) -> None:
    try:
        settings_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(settings_file(), [settings.model_dump_json(indent=2).encode()])
    except OSError as error:
        raise RefusalError(
            phrase("The settings cannot be saved ({})", error.strerror),
            phrase("Check that you may write to {}", Path(error.filename or settings_file()).parent),
        ) from error


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join([*(str(part).replace("_", "-") for part in fault["loc"]), fault["msg"]])
