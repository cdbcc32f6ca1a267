"""Reading a PDF back with another program."""

import shutil
import subprocess

import pytest


def pdf_pages(path):
    """Each page's text, with single spaces."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext (Debian: poppler-utils) is not installed")
    text = subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, check=True).stdout.decode()
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]
