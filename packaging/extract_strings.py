"""Makes or updates a language's file for Qt Linguist. Translations that it already holds are kept.

    .venv/bin/python packaging/extract_strings.py resources/translations/vfdesk_de.ts

Qt's lupdate finds the widgets' strings. The wording of the layers below is listed here: each `phrase`
template, each refusal, and the fixed texts of the packages that word results.
"""

import argparse
import ast
import builtins
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from vfdesk.phrases import catalogue_entry
from vfdesk.plots.translation import CONTEXT

PACKAGE = Path(__file__).resolve().parents[1] / "vfdesk"
_WORDING = {
    "plots",
    "paper",
    "reports",
    "clinic",
    "exams",
    "perimetry",
    "results",
    "kinds",
    "declaration",
    "inference",
}
_WIDGETS = {"ui", "widgets"}
_MARKERS = ("phrase", "Tab", "ExamplePatient")
_PROSE = re.compile(r"[A-Z][a-z]{2}|[a-z]{2} | [a-z]{2}|ESTIMATE|SIMULATED|^OCT$")
_CODE = re.compile(r"[\\<>_|]|^[A-Z][a-z]+[A-Z]\w*$")  # patterns, markup and identifiers


def _texts(node: ast.AST, in_enum: bool = False) -> Iterator[str]:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return
    if isinstance(node, ast.JoinedStr):
        for value in node.values:
            yield from _texts(value.value) if isinstance(value, ast.FormattedValue) else ()
    elif _called(node) == "phrase":
        assert isinstance(node, ast.Call)
        if any(map(str.isalpha, template := catalogue_entry(ast.literal_eval(node.args[0]))[0])):
            yield template
        for value in node.args[1:]:
            yield from _texts(value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        if "{" not in node.value and (_PROSE.search(node.value) or (in_enum and node.value.islower())):
            yield node.value
    else:
        in_enum |= isinstance(node, ast.ClassDef) and any("Enum" in ast.unparse(base) for base in node.bases)
        for child in ast.iter_child_nodes(node):
            yield from _texts(child, in_enum)


def wording(package: Path = PACKAGE) -> list[str]:
    """Every phrase of the layers that word results, and the refusals of the others."""
    found: dict[str, None] = {}
    for file in sorted(package.rglob("*.py")):
        parts = set(file.relative_to(package).with_suffix("").parts)
        if parts & {"cli", "console"}:
            continue
        tree = ast.parse(file.read_text(encoding="utf-8"))
        marked = [node for node in ast.walk(tree) if _is_shown(_called(node))]
        named = {each.id for call in marked for each in ast.walk(call) if isinstance(each, ast.Name)}
        marked += [n for n in tree.body if isinstance(n, ast.Assign) and ast.unparse(n.targets[0]) in named]
        for node in [tree] if parts & _WORDING or file.parent == package else marked:
            found |= dict.fromkeys(text for text in _texts(node) if not _CODE.search(text))
    return list(found)


def _called(node: ast.AST) -> str:
    return getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""


def _is_shown(call: str) -> bool:
    return call in _MARKERS or (call.endswith("Error") and not hasattr(builtins, call))


def extract(catalogue: Path, package: Path = PACKAGE) -> None:
    catalogue.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        marked = Path(folder, "wording.py")
        calls = (
            f'translate("{CONTEXT}", {json.dumps(text, ensure_ascii=False)})' for text in wording(package)
        )
        marked.write_text("\n".join(f"QCoreApplication.{call}" for call in calls), encoding="utf-8")
        files = [
            marked,
            *(f for f in sorted(package.rglob("*.py")) if _WIDGETS & {*f.relative_to(package).parts}),
        ]
        options = ["-silent", "-no-obsolete", "-locations", "none", "-ts", catalogue]
        subprocess.run([qt_tool("lupdate"), *map(str, [*files, *options])], check=True)


def qt_tool(name: str) -> Path:
    return Path(sys.executable).with_name(f"pyside6-{name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make or update a language's file for Qt Linguist.")
    parser.add_argument("catalogue", type=Path, help="vfdesk_CODE.ts, where CODE is de, pt_BR, …")
    extract(parser.parse_args().catalogue)
