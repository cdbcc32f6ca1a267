"""What goes into the application. It follows from the checkout and pyproject.toml, not from lists here."""

import re
import tomllib
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
EXTRAS = {"clinic": (), "full": ("train",)}
NOTICES = "THIRD-PARTY-LICENCES.txt"

Entry = tuple[str, str, str]  # PyInstaller's: the place in the application, the source, the kind

_UNUSED_DISTRIBUTIONS = {"triton"}  # torch's compiler: 900 MB
_UNUSED_MODULES = ("readline", "curses", "tkinter", "_gdbm", "_dbm", "nis")  # readline and gdbm are GPL
_UNUSED_FILES = re.compile(
    r"plugins/(generic|egldeviceintegrations|networkinformation|tls|wayland-graphics-integration-server)/"
    r"|q(eglfs|linuxfb|minimal|minimalegl|vkkhrdisplay|vnc|gtk3|pdf|tvirtualkeyboardplugin)\.(so|dll|dylib)"
    r"|Qt6EglF[Ss]"
    r"|^api-ms-win-|^ucrtbase\.dll|^lib(ssl|crypto)-3-x64\.dll"  # from a Windows builder's PATH
)
# Of a Linux system's libraries, Python's own and the X11 helpers that desktops often lack. The rest must
# match the computer's drivers and settings (libstdc++, fontconfig, D-Bus), or is under the GPL.
_CARRIED_FROM_SYSTEM = re.compile(
    r"lib(ssl|crypto|sqlite3|ffi|z|bz2|lzma|uuid|mpdec"
    r"|xcb-(cursor|icccm|image|keysyms|render-util|util))\.so"
)


def own_modules() -> list[str]:
    """All, since commands import late and child processes are started by name."""
    paths = (path.relative_to(ROOT).with_suffix("") for path in sorted((ROOT / "vfdesk").rglob("*.py")))
    return [".".join(path.parts).removesuffix(".__init__") for path in paths if "versions" not in path.parts]


def own_files() -> list[tuple[str, str]]:
    """What a wheel carries besides code, and the migrations, which Alembic reads as files."""
    in_package = [
        (path, path.parent.relative_to(ROOT))
        for path in sorted((ROOT / "vfdesk").rglob("*"))
        if path.is_file() and path.suffix != ".pyc" and (path.suffix != ".py" or "migrations" in path.parts)
    ]
    forced = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    beside = [
        (ROOT / source, Path(place) if (ROOT / source).is_dir() else Path(place).parent)
        for source, place in forced.items()
    ]
    return [(str(source), folder.as_posix()) for source, folder in in_package + beside]


def required_distributions(edition: str) -> set[str]:
    project = PROJECT["project"]
    extras = [text for extra in EXTRAS[edition] for text in project["optional-dependencies"][extra]]
    waiting, seen = [(Requirement(text), "") for text in project["dependencies"] + extras], set()
    while waiting:
        requirement, for_extra = waiting.pop()
        name = str(canonicalize_name(requirement.name))
        if name in _UNUSED_DISTRIBUTIONS or (
            requirement.marker and not requirement.marker.evaluate({"extra": for_extra})
        ):
            continue
        for extra in ("", *requirement.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                waiting += [(Requirement(text), extra) for text in metadata.requires(name) or ()]
    return {name for name, _ in seen}


def excluded_modules(edition: str) -> list[str]:
    """Whatever else is installed here, so that an optional import cannot bring it along."""
    required = required_distributions(edition) | {"vfdesk", "pyinstaller"}
    others = [
        module
        for module, names in metadata.packages_distributions().items()
        if module.isidentifier() and required.isdisjoint(map(canonicalize_name, names))
    ]
    return sorted({*others, *_UNUSED_MODULES} - {"__pycache__", "vfdesk"})


def is_from_linux_system(source: str) -> bool:
    folder = Path(source).parent
    is_library = re.fullmatch(r"(/usr)?/lib(64)?(/[\w]+-linux-gnu\w*)?", folder.as_posix())
    return bool(is_library) and not Path(source).name.startswith("libpython")


def wanted(entries: Iterable[Entry]) -> list[Entry]:
    return [
        (place, source, kind)
        for place, source, kind in entries
        if not _UNUSED_FILES.search(Path(source if kind == "SYMLINK" else place).as_posix())
        and (not is_from_linux_system(source) or _CARRIED_FROM_SYSTEM.match(Path(source).name))
    ]
