"""The clinic's letterhead. It is kept in the library, so that every workstation prints the same one."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.library.documents import ShownSetting
from vfdesk.library.library import Library
from vfdesk.phrases import phrase

_DOCUMENT = "letterhead"
_MAX_LINES, _MAX_CHARACTERS = 5, 400
_LOGO_PX = (1250, 325)  # 600 dpi as printed


@dataclass(frozen=True, slots=True)
class Letterhead:
    text: str = ""  # its first line is the clinic's name
    logo_png: bytes = b""

    def __post_init__(self) -> None:
        if len(self.text.splitlines()) > _MAX_LINES or len(self.text) > _MAX_CHARACTERS:
            raise RefusalError(
                phrase("A letterhead holds at most {} lines and {} characters", _MAX_LINES, _MAX_CHARACTERS),
                "Shorten it",
            )

    def __bool__(self) -> bool:
        return bool(self.text or self.logo_png)


def stored_letterhead(library: Library) -> Letterhead:
    stored = library.documents.get(_DOCUMENT)
    return Letterhead(stored["text"], base64.b64decode(stored["logo_png"])) if stored else Letterhead()


def store_letterhead(
    library: Library, letterhead: Letterhead, shown: ShownSetting[Letterhead] | None = None
) -> None:
    stored = {"text": letterhead.text, "logo_png": base64.b64encode(letterhead.logo_png).decode()}
    with library.documents.changing(
        "the letterhead", _DOCUMENT, shown, lambda: stored_letterhead(library), _spoken
    ):
        library.documents.put(_DOCUMENT, stored if letterhead else None)


def _spoken(letterhead: Letterhead) -> str:
    return ", ".join([*letterhead.text.splitlines(), "with a logo" if letterhead.logo_png else "no logo"])


def read_logo(path: Path) -> bytes:
    """Gives the logo as a PNG on white, reduced to the size that printing needs."""
    from PIL import Image, ImageOps

    from vfdesk.formats.files import BoundedFile
    from vfdesk.formats.pixels import check_pixel_count

    try:
        with (
            BoundedFile(str(path)) as file,
            Image.open(file, formats=("PNG", "JPEG", "BMP", "TIFF")) as opened,
        ):
            check_pixel_count(*opened.size)
            logo = ImageOps.exif_transpose(opened).convert("RGBA")
    except RefusalError:
        raise
    except Exception as error:  # Pillow's parsers raise nearly anything on a damaged file
        raise RefusalError(
            phrase("{} cannot be read as a picture", path.name),
            "Give the logo as a PNG, JPEG, BMP or TIFF file",
        ) from error
    logo.thumbnail(_LOGO_PX)
    paper, png = Image.new("RGB", logo.size, "white"), io.BytesIO()
    paper.paste(logo, mask=logo)
    paper.save(png, "PNG")
    return png.getvalue()
