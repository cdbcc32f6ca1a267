"""The third-party licences, from the files that are really bundled. The GPL stops the build."""

import re
import subprocess
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from installers.contents import ROOT, is_from_linux_system

_TEXTS = Path(__file__).with_name("licence_texts")
_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|(thirdparty)?notice)(?!.*\.(py|pyc|pyi|h|json)$)", re.I)
_GPL = re.compile(r"\bA?GPL|GNU (Affero )?General Public")
# Files under the GPL alone. Qt's wheels hold such modules beside those under the LGPL.
_GPL_FILE = re.compile(
    r"^lib(readline|gdbm)|Qt6?(Charts|Coap|DataVisualization|Graphs|Grpc|HttpServer|Lottie|Mqtt|NetworkAuth"
    r"|QmlCompiler|Quick3D|QuickTimeline|VirtualKeyboard|WaylandCompositor)"
)
_MICROSOFT_FILE = re.compile(r"(vcruntime|msvcp|vcomp|concrt)140", re.I)
_ENCLOSED = re.compile(r"(\.libs|\.dylibs|_gdcm)/[^/]+\.(so|dll|dylib)|/libicu")
_RULE = "\n\n" + "=" * 100 + "\n"


@dataclass(frozen=True, slots=True)
class Component:
    title: str
    licence: str
    texts: tuple[Path, ...]
    origin: str = ""
    enclosed: tuple[str, ...] = ()


def is_gpl(licence: str) -> bool:
    """Not where another licence may be chosen, or an exception frees the program that carries it."""
    return all(_GPL.search(choice) and "exception" not in choice.lower() for choice in licence.split(" OR "))


def components(sources: Iterable[Path]) -> list[Component]:
    owners = {
        Path(str(each.locate_file(file))): each
        for each in metadata.distributions()
        for file in each.files or ()
    }
    files_of: dict[metadata.Distribution, list[Path]] = defaultdict(list)
    found = {_python()}
    for source in sources:
        if _GPL_FILE.search(source.name):
            sys.exit(f"{source} is under the GPL, and may not be bundled.")
        if source in owners:
            files_of[owners[source]].append(source)
        elif is_from_linux_system(str(source)):
            found.add(_debian_package(source))
        elif _MICROSOFT_FILE.match(source.name):
            found.add(
                Component("Microsoft Visual C++ runtime", "Microsoft's terms for its redistributable", ())
            )
        elif not _is_ours_or_pythons(source):
            sys.exit(f"{source} would be bundled, and its licence is unknown.")
    found |= {_distribution(each, files) for each, files in files_of.items() if each.name != "vfdesk"}
    for component in found:
        if is_gpl(component.licence):
            sys.exit(f"{component.title} is under the GPL, and may not be bundled.")
    return sorted(found, key=lambda component: component.title.lower())


def notices(found: list[Component]) -> str:
    summary = "\n".join(f"  {component.title}: {component.licence}" for component in found)
    sections = [_read(_TEXTS / "introduction.txt") + summary, _read(ROOT / "NOTICE")]
    for component in found:
        enclosed = component.enclosed and f"It encloses {', '.join(component.enclosed)}."
        heading = "\n".join(
            filter(None, (component.title, component.licence, component.origin, enclosed or ""))
        )
        sections.append("\n\n".join([heading, *dict.fromkeys(map(_read, component.texts))]))
    sections += [_read(path) for path in (ROOT / "LICENSE", *sorted(_TEXTS.glob("*GPL*")))]
    return _RULE.join(sections)


def owning_package(library: Path) -> str:
    """dpkg may know a library under /lib or /usr/lib, which are one folder."""
    pattern = "*" + str(library.resolve()).removeprefix("/usr")
    return subprocess.check_output(["dpkg-query", "--search", pattern], text=True).partition(":")[0]


def _is_ours_or_pythons(source: Path) -> bool:
    if "site-packages" in source.parts or "dist-packages" in source.parts:
        return False
    python = sysconfig.get_path("stdlib") if sys.platform == "linux" else sys.base_prefix
    folders = (ROOT, Path(python).resolve())
    return source.name.startswith("libpython") or any(map(source.resolve().is_relative_to, folders))


def _python() -> Component:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    title = f"Python {sys.version.split()[0]}"
    return Component(title, "PSF-2.0", (Path(folder, "LICENSE.txt"),), "https://www.python.org")


def _debian_package(library: Path) -> Component:
    package = owning_package(library)
    return Component(package, "as its copyright file says", (Path("/usr/share/doc", package, "copyright"),))


def _distribution(distribution: metadata.Distribution, bundled: list[Path]) -> Component:
    about = distribution.metadata.json
    classified = [
        each.split(" :: ")[-1] for each in about.get("classifier", ()) if each.startswith("License ::")
    ]
    stated = str(about.get("license", "")).strip()
    licence = about.get("license_expression") or (len(stated) < 200 and stated) or " OR ".join(classified)
    texts = [
        Path(str(distribution.locate_file(file)))
        for file in distribution.files or ()
        if _LICENCE_FILE.match(file.name) or file.parts[1:2] == ("licenses",)
    ]
    addresses = [*about.get("project_url", ()), str(about.get("home_page", ""))]
    return Component(
        f"{distribution.name} {distribution.version}",
        " ".join(str(licence or "as its text says").split()),
        tuple(texts),
        next((each for each in addresses if re.match("source|repos", each, re.I)), addresses[0]),
        tuple(
            sorted({re.split(r"[-.]", path.name)[0] for path in bundled if _ENCLOSED.search(path.as_posix())})
        ),
    )


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
