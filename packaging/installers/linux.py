"""The .deb and the portable archive."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from installers.contents import NOTICES, PROJECT
from installers.icons import SVG
from installers.licences import owning_package
from vfdesk import RESEARCH_NOTICE, __version__

PACKAGES = {"clinic": "vfdesk", "full": "vfdesk-full"}
_HERE = Path(__file__).parent
_DESKTOP_FILES = {
    _HERE / "vfdesk.desktop": "applications",
    _HERE / "vfdesk.xml": "mime/packages",
    SVG: "icons/hicolor/scalable/apps",
}


def write_deb(built: Path, edition: str, stem: Path, quick: bool) -> Path:
    """It has no maintainer script and nothing in a home folder, so it cannot touch a library."""
    path, package = stem.with_name(f"{stem.name}.deb"), PACKAGES[edition]
    with tempfile.TemporaryDirectory(dir=built) as name:
        root = Path(name, "root")
        shutil.copytree(built / "vfdesk", root / "opt/vfdesk", symlinks=True, copy_function=os.link)
        _add_desktop_files(root / "usr/share")
        (root / "usr/bin").mkdir()
        (root / "usr/bin/vfdesk").symlink_to("/opt/vfdesk/vfdesk")
        (documents := root / "usr/share/doc" / package).mkdir(parents=True)
        shutil.copyfile(built / "vfdesk" / NOTICES, documents / "copyright")
        control = _control(root, edition)
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN/control").write_text(control, encoding="utf-8")
        _let_everyone_read(root)
        compression = ["-Zzstd", "-z1" if quick else "-z10"]
        subprocess.run(["dpkg-deb", "--root-owner-group", *compression, "--build", root, path], check=True)
    return path


def write_archive(built: Path, _edition: str, stem: Path, quick: bool) -> Path:
    path = stem.with_name(f"{stem.name}.tar.gz")
    with tempfile.TemporaryDirectory(dir=built) as name:
        root = Path(name, "vfdesk")
        shutil.copytree(built / "vfdesk", root, symlinks=True, copy_function=os.link)
        _add_desktop_files(root / "share")
        Path(shutil.copy(_HERE / "add-to-menu", root)).chmod(0o755)
        _let_everyone_read(root)
        with tarfile.open(path, "w:gz", compresslevel=1 if quick else 6) as archive:
            archive.add(root, root.name, filter=_owned_by_root)
    return path


def needed_packages(folder: Path) -> list[str]:
    """Those of the libraries that the application loads and does not carry."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    binaries = [
        path for path in files if re.search(r"\.so(\.|$)|^vfdesk$", path.name) and not path.is_symlink()
    ]
    headers = subprocess.check_output(
        ["objdump", "-p", *binaries], text=True, env=os.environ | {"LC_ALL": "C"}
    )
    needed = set(re.findall(r"NEEDED +(\S+)", headers)) - {path.name for path in files} - {"libcuda.so.1"}
    known = subprocess.check_output(["/sbin/ldconfig", "--print-cache"], text=True)
    places = dict(re.findall(r"(\S+) \(libc6,\S*64.*=> (\S+)", known))
    if missing := needed - set(places):
        sys.exit(
            f"The application needs libraries that are not installed here: {', '.join(sorted(missing))}."
        )
    glibc = max(map(int, re.findall(r"\bGLIBC_2\.(\d+)", headers)))
    packages = {owning_package(Path(places[name])) for name in needed} - {"libc6"}
    return [f"libc6 (>= 2.{glibc})", *sorted(packages)]


def _control(root: Path, edition: str) -> str:
    (other,) = set(PACKAGES.values()) - {PACKAGES[edition]}
    files = [path for path in root.rglob("*") if path.is_file() and not path.is_symlink()]
    has = "has" if edition == "full" else "leaves out"
    about = PROJECT["project"]["description"], f"The {edition} edition {has} training and the GPU."
    fields = {
        "Package": PACKAGES[edition],
        "Version": __version__,
        "Architecture": subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
        "Maintainer": "The vfdesk authors",
        "Section": "science",
        "Priority": "optional",
        "Installed-Size": sum(path.stat().st_size for path in files) // 1024,
        "Depends": ", ".join([*needed_packages(root / "opt/vfdesk"), "fonts-dejavu-core"]),
        "Recommends": "xdg-utils",
        "Conflicts": other,
        "Replaces": other,
        "Description": "\n ".join([*about, RESEARCH_NOTICE]),
    }
    return "".join(f"{name}: {value}\n" for name, value in fields.items())


def _add_desktop_files(share: Path) -> None:
    for source, folder in _DESKTOP_FILES.items():
        (share / folder).mkdir(parents=True)
        shutil.copyfile(source, share / folder / source.name)


def _let_everyone_read(root: Path) -> None:
    """Whatever the builder's umask, and the modes of the models in the checkout."""
    subprocess.run(["chmod", "-R", "u=rwX,go=rX", root], check=True)


def _owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "root", "root"
    return member
