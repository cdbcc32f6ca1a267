"""Reading a PDF back with another program."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image


def pdf_pages(path):
    """Each page's text, with single spaces."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext (Debian: poppler-utils) is not installed")
    text = subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, check=True).stdout.decode()
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def pdf_facts(path, program, *options):
    """What pdfinfo, pdffonts or pdfimages says."""
    if not shutil.which(program):
        pytest.skip(f"{program} (Debian: poppler-utils) is not installed")
    return subprocess.run([program, *options, path], capture_output=True, check=True).stdout.decode()


def pdf_image_sizes(path):
    lines = pdf_facts(path, "pdfimages", "-list").splitlines()[2:]
    return [(int(line.split()[3]), int(line.split()[4])) for line in lines]


def pdf_images(path, folder):
    """Their pixels."""
    pdf_facts(folder / "image", "pdfimages", "-png", path)
    return [np.asarray(Image.open(file)) for file in sorted(folder.glob("image-*.png"))]
