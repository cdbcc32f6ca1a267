"""Ways to damage a file. Each takes its bytes and a seeded `random.Random`, and gives other bytes."""

import copy
import csv
import hashlib
import io
import json
import math
import re
import struct
import zipfile
import zlib
from xml.etree import ElementTree

import numpy as np
import pydicom

INTEGERS = [0, 1, -1, 2, 3, 16, 64, 255, 999, 7000, 8192, 32767, 65535, 10**6, 2**31 - 1, 2**32 - 1, 10**30]
FLOATS = [0.0, -0.5, 0.5, 1e-30, 1e5, 1e30, -1e30, 1e308, math.inf, math.nan]
TEXTS = [
    *(
        "",
        " ",
        "x",
        "-",
        "OS",
        "G",
        "30-2",
        "<0",
        "100%",
        "0/0",
        "1,5",
        "²",
        "٣",
        "ß\u202e",
        '"',
        "=1",
        "a\nb",
    ),
    *(
        "0000-00-00",
        "9999-12-31",
        "0001-01-01T00:00:00+23:59",
        "31.02.2020",
        "99:99",
        "p999",
        "..",
        "../x",
        "/",
    ),
    *(
        "9" * 400,
        "9" * 5000,
        "x" * 5000,
        "p" + "0" * 60_000 + "x",
        "1" * 60_000 + "x\ny",
        f"a{' ' * 60_000}b",
    ),
]
COUNTS = [2, 3, 50, 1500]


def _text(random):
    return str(random.choice(random.choice([INTEGERS, FLOATS, TEXTS, TEXTS])))


def any_bytes(data, random):
    """Knows nothing of the format. Half of its changes fall near the start, where headers are."""
    for _ in range(random.choice([1, 1, 2, 8])):
        start = random.randrange(min(len(data), random.choice([400, len(data)])) + 1)
        end = start + random.choice([1, 1, 1, 2, 4, 30, 1000])
        part = data[start:end]
        changed = random.choice(
            [b"", part * 2, bytes(len(part)), b"\xff" * len(part), bytes(byte ^ 1 for byte in part)]
            + [random.randbytes(len(part))] * 2
        )
        data = data[:start] + (b"" if random.random() < 0.05 else changed + data[end:])
    return data


def header_numbers(data, random):
    """Overwrites what looks like a size, a count or a scale: a small number beside a zero byte."""
    values = np.frombuffer(data, np.uint8)
    places = np.flatnonzero((values[:-1] == 0) != (values[1:] == 0)).tolist() or [0]
    at = random.choice(places[: random.choice([20, 80, len(places)])]) + random.choice([0, 0, 0, -1, -2, -7])
    if random.random() < 0.2:
        number = random.choice([np.float32, np.float64])(random.choice(FLOATS[:-3] + FLOATS[-2:])).tobytes()
    else:
        size = random.choice([1, 2, 4, 4])
        number = (random.choice(INTEGERS) % 256**size).to_bytes(size, random.choice(["little", "big"]))
    number *= random.choice([1, 1, 2])  # a width and a height
    return data[: max(at, 0)] + number + data[max(at, 0) + len(number) :]


def png_chunks(data, random):
    """With checksums that match."""
    chunks, at = [], 8
    while at < len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4])
        chunks.append(data[at + 4 : end])
        at = end + 4
    place = random.choice([0, random.randrange(len(chunks))])
    chunk = chunks[place]
    chunks[place : place + 1] = random.choice(
        [[], [chunk] * 2, *[[chunk[:4] + header_numbers(chunk[4:], random)]] * 4]
    )
    return png_of(chunks)


def png_of(chunks):
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + zlib.crc32(c).to_bytes(4) for c in chunks
    )


def words(data, random):
    parts = re.split(r"([\w.]+)", data.decode())
    for _ in range(random.choice([1, 2, 6])):
        at = random.randrange(len(parts))
        run = "".join(parts[at : at + random.choice([1, 2, 6])])[:20]
        parts[at] = random.choice([_text(random)[:5000], random.choice(parts), run * random.choice(COUNTS)])
    return "".join(parts).encode()


def cells(data, random):
    delimiter = ";" if b";" in data else ","
    rows = list(csv.reader(io.StringIO(data.decode()), delimiter=delimiter))
    for _ in range(random.choice([1, 1, 3])):
        row = random.choice(rows[: random.choice([16, len(rows)])] or [[]])
        at = random.randrange(min(len(row), random.choice([12, 45, len(row)])) or 1)
        match random.randrange(10):
            case 0:
                rows = [other for other in rows if other is not row]
            case 1:
                rows += [row[: random.choice([1, 300])]] * random.choice(COUNTS[:3])
            case 2:
                rows = [other[:at] + other[at + 1 :] for other in rows]
            case 3:
                row[at : at + 1] = row[at : at + 1] * random.choice([0, *COUNTS[: 3 + (len(rows) < 20)]])
            case 4:
                text = _text(random)[:5000]
                rows[1:] = [[*other[:at], text, *other[at + 1 :]] for other in rows[1:]]
            case _:
                row[at : at + 1] = [_text(random)]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue().encode()


def elements(data, random):
    root = ElementTree.fromstring(data)
    by_tag = {}
    for parent in root.iter():
        for each in parent:
            by_tag.setdefault(each.tag, []).append((parent, each))
    parent, element = random.choice(random.choice(list(by_tag.values()) or [[(root, root)]]))
    match random.randrange(8):
        case 0:
            parent[:] = [other for other in parent if other is not element]
        case 1:
            count = min(random.choice(COUNTS), 5000 // len(list(element.iter())))
            parent.extend([copy.deepcopy(element)] * count)
        case 2:
            depth = random.choice([1, 20, 20_000])
            element.text, element.tail = "⟦", None
            element.append(ElementTree.Comment("⟧"))
            text = ElementTree.tostring(root, "unicode")
            tag = element.tag.rpartition("}")[2]
            return text.replace("⟦", f"<{tag}>" * depth).replace("<!--⟧-->", f"</{tag}>" * depth).encode()
        case 3 | 4 | 5 if element.attrib:
            element.set(random.choice(list(element.attrib)), _text(random))
        case _:
            element.text = _text(random)
    return ElementTree.tostring(root)


def json_values(data, random):
    top = [json.loads(data)]
    holder, key = top, 0
    while isinstance(inner := holder[key], dict | list) and inner and random.random() < 0.9:
        holder, key = inner, random.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    match random.randrange(8):
        case 0 if holder is not top:
            del holder[key]
        case 1 if isinstance(holder, dict):
            holder[_text(random)] = holder.pop(key)
        case 2 if isinstance(inner, list):
            holder[key] = inner * random.choice([2, 50])
        case 3:
            holder[key] = random.choice([None, True, [], {}, [inner], "⟦", "\ud800", "\0"])
        case _:
            alike = {int: INTEGERS, float: FLOATS, str: TEXTS}.get(type(inner), [[], {}, None])
            holder[key] = random.choice(random.choice([alike, alike, alike, INTEGERS, TEXTS]))
    return json.dumps(top[0]).replace('"\\u27e6"', "[" * 5000 + "]" * 5000).encode()


def json_lines(data, random):
    lines = data.splitlines() or [b"{}"]
    at = random.randrange(len(lines))
    lines[at : at + 1] = random.choice([[], [lines[at]] * 2, *[[json_values(lines[at], random)]] * 8])
    return b"".join(line + b"\n" for line in lines)


def tensors(data, random):
    end = 8 + int.from_bytes(data[:8], "little")
    header = json_values(data[8:end], random)
    return len(header).to_bytes(8, "little") + header + data[end:]


def digits(data, random):
    """At their length, so that a graph stays whole: its offsets and sizes are text."""
    found = random.choice(list(re.finditer(rb"\d+", data)))
    number = bytes(random.choices(b"0123456789", k=len(found[0])))
    return data[: found.start()] + number + data[found.end() :]


def dicom_elements(data, random):
    dataset, by_tag = pydicom.dcmread(io.BytesIO(data)), {}
    dataset.walk(lambda holder, each: by_tag.setdefault(each.tag, []).append((holder, each)))
    holder, element = random.choice(random.choice(list(by_tag.values())))
    if "PixelData" in dataset and random.random() < 0.3:
        dataset.PixelData = dataset.PixelData[:8] + header_numbers(dataset.PixelData[8:], random)
    elif random.random() < 0.2 or element.keyword == "PixelData":
        del holder[element.tag]
    elif element.VR == "SQ":
        element.value = list(element.value)[:1] * random.choice([0, 2, 300])
    else:
        value = _dicom_value(element, random)
        holder[element.tag] = pydicom.dataelem.RawDataElement(
            element.tag, element.VR, len(value), value, 0, False, True
        )
    pydicom.dcmwrite(out := io.BytesIO(), dataset)
    return out.getvalue()


def _dicom_value(element, random):
    if element.VR == "UT":
        value = json_values(element.value.encode(), random)
    elif element.VR == "US":
        value = (random.choice(INTEGERS) % 2**16).to_bytes(2, "little") * random.choice([0, 1, 1, 1, 2])
    elif element.VR == "FL":
        value = np.float32(random.choice(FLOATS[:-3] + FLOATS[-2:])).tobytes() * random.choice([0, 1, 1, 4])
    else:
        value = "\\".join(_text(random)[:5000] for _ in range(random.choice([1, 1, 2]))).encode()
    return value + b" " * (len(value) % 2)


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression, 1)
    return out.getvalue()


def members(data, random):
    """Of a workbook or a backup, whose manifest is made to match."""
    contents = unzipped(data)
    name = random.choice([n for n in contents for _ in range(8 if re.search("sheet1|examin", n) else 1)])
    ways = {"xml": elements, "rels": elements, "json": json_values, "jsonl": json_lines}
    match random.randrange(10):
        case 0:
            del contents[name]
        case 1:
            contents[_text(random)[:300] or "x"] = contents.pop(name)
        case 2:
            return header_numbers(data[::-1], random)[::-1]  # the directory is at the end
        case _:
            contents[name] = ways.get(name.rpartition(".")[2], any_bytes)(contents[name], random)
    if name != "vfdesk.json" and (manifest := contents.pop("vfdesk.json", None)):
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
        contents["vfdesk.json"] = json.dumps(json.loads(manifest) | {"checksums": checksums})
    return zipped(contents)
