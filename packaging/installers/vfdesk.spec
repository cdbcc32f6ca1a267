# PyInstaller's description of the application; build_installers.py runs it. It makes one folder and never one file,
# so that the libraries under the LGPL can be replaced.
import sys
from importlib.resources import files
from pathlib import Path

from PyInstaller.utils.hooks import collect_dynamic_libs, collect_entry_point

from installers import contents, licences, macos, windows
from installers.icons import write_icon

(edition,) = sys.argv[1:]
work = Path(workpath)

modules = contents.own_modules()
modules += [f"PySide6.{name}" for name in ("QtOpenGL", "QtOpenGLWidgets", "QtSvg")]  # pyqtgraph loads them by name
data = [*contents.own_files(), (str(files("skimage") / "data" / "retina.jpg"), "skimage/data")]
plugin_data, plugin_modules = collect_entry_point("pylibjpeg.pixel_data_decoders")
libraries = []
if edition == "full":
    # torch loads these by name, so no binary's header lists them.
    libraries += collect_dynamic_libs("torchvision", search_patterns=["*.so", "*.pyd"])
    if any(name.startswith("nvidia-") for name in contents.required_distributions(edition)):
        patterns = ["libcudnn*.so.*", "libnvrtc.so.*", "libnvrtc-builtins.so.*"]
        libraries += collect_dynamic_libs("nvidia", search_patterns=patterns)

found = Analysis(
    ["launcher.py"],
    pathex=[str(contents.ROOT), str(contents.ROOT / "packaging")],
    hiddenimports=modules + plugin_modules,
    runtime_hooks=[str(Path(SPECPATH, "before_qt.py"))],
    datas=data + plugin_data,
    binaries=libraries,
    excludes=contents.excluded_modules(edition),
    module_collection_mode={
        "psycopg": "pyc",  # LGPL: outside the executable
        "onnxscript": "pyz+py",  # it compiles its operators from their source
    },
)
bundled = contents.wanted(found.binaries + found.datas)
sources = [
    Path(source)
    for _, source, kind in [*bundled, *found.pure, *found.scripts]
    if kind != "SYMLINK" and source != "-"
]
notices = work / contents.NOTICES
notices.write_text(licences.notices(licences.components(sources)), encoding="utf-8")
bundled.append((notices.name, str(notices), "DATA"))

looks = {}
if sys.platform == "win32":
    looks = {"icon": str(write_icon(work / "vfdesk.ico")), "version": windows.version_resource(edition)}
code = PYZ(found.pure)
programs = [EXE(code, found.scripts, name="vfdesk", exclude_binaries=True, **looks)]
if sys.platform != "linux":  # there a program has either a console or none
    programs.append(
        EXE(
            code,
            found.scripts,
            name="vfdesk-window",
            exclude_binaries=True,
            console=False,
            argv_emulation=sys.platform == "darwin",  # a double-clicked file becomes an argument
            **looks,
        )
    )
folder = COLLECT(*programs, bundled, name="vfdesk")
if sys.platform == "darwin":
    icon = str(write_icon(work / "vfdesk.icns"))
    BUNDLE(folder, name="vfdesk.app", icon=icon, bundle_identifier=macos.IDENTIFIER, info_plist=macos.INFO)
