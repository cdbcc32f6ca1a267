"""Where the shipped data lives, in a wheel and in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
DOCS = _ROOT / "docs"
RELEASED_MODELS = _ROOT / "models"
