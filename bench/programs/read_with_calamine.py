"""Usage: read_with_calamine.py WORKBOOK DIGEST TYPE...

Times reading every row, and then writes the rows' digest (see data/digest.ts), given each column's type.
"""

import json
import sys
import time
from array import array
from datetime import datetime
from importlib.metadata import version
from zlib import crc32

from python_calamine import CalamineWorkbook

path, digest_path, *types = sys.argv[1:]
EPOCH = datetime(1970, 1, 1)


def seconds_of(cell):
    # calamine gives a midnight as a date.
    moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
    return round((moment - EPOCH).total_seconds())


TEXTS = {"integer": int, "decimal": lambda cell: round(cell * 100), "datetime": seconds_of}

start = time.perf_counter()
workbook = CalamineWorkbook.from_path(path)
sheets = [workbook.get_sheet_by_name(name) for name in workbook.sheet_names]
parsing = time.perf_counter() - start
for sheet in sheets:
    for row in sheet.iter_rows():
        pass
seconds = time.perf_counter() - start

digest = array("I")
texts = [TEXTS.get(kind, str) for kind in types[1:]]
for sheet in sheets:
    rows = sheet.iter_rows()
    next(rows)
    for key, *cells in rows:
        line = "".join([f"{text(cell)}\x1f" for text, cell in zip(texts, cells)])
        digest.extend((int(key), crc32(line.encode())))
with open(digest_path, "wb") as file:
    digest.tofile(file)

note = f"{parsing:.2f} s of it before making Python values"
print(json.dumps({"seconds": seconds, "note": note, "version": version("python-calamine")}))
