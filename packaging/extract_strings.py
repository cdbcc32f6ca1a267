"""Makes or updates a language's file for Qt Linguist. Translations that it already holds are kept.

    .venv/bin/python packaging/extract_strings.py resources/translations/vfdesk_de.ts

Qt's lupdate finds the widgets' strings. The layers below mark none, so their wording is found here.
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

from vfdesk.plots.translation import CONTEXT

PACKAGE = Path(__file__).resolve().parents[1] / "vfdesk"
_WORDING = {"plots", "paper", "reports", "clinic", "exams", "perimetry", "results", "kinds", "declaration"}
_WIDGETS = {"ui", "widgets"}
_DECLARED = ("Tab", "ExamplePatient")
_PROSE = re.compile(r"[A-Z][a-z]{2}|[a-z]{2} | [a-z]{2}|ESTIMATE|SIMULATED|^OCT$")
_CODE = re.compile(r"[\\<>_|]|^[A-Z][a-z]+[A-Z]\w*$")  # patterns, markup and identifiers
_LEAST_LETTERS_IN_TEMPLATE = 4  # "{0} of {1}" would be recognised in any sentence


def _texts(node: ast.AST, in_enum: bool = False) -> Iterator[str]:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return
    if isinstance(node, ast.JoinedStr):
        text, values = "", [part for part in node.values if isinstance(part, ast.FormattedValue)]
        for part in node.values:
            text += str(part.value) if isinstance(part, ast.Constant) else f"{{{values.index(part)}}}"  # type: ignore[arg-type]
        if sum(map(str.isalpha, text)) >= _LEAST_LETTERS_IN_TEMPLATE and _PROSE.search(text):
            yield text
        for value in values:
            yield from _texts(value.value)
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
        refusals = (n for n in ast.walk(tree) if isinstance(n, ast.Call) and _makes_error(n))
        for node in [tree] if parts & _WORDING or file.parent == package else refusals:
            found |= dict.fromkeys(text for text in _texts(node) if not _CODE.search(text))
    return list(found)


def _makes_error(call: ast.Call) -> bool:
    name = getattr(call.func, "id", "")
    return name in _DECLARED or (name.endswith("Error") and not hasattr(builtins, name))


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
