"""Draws docs/performance.svg from the ratios in the first table of docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
LEFT, UNIT, ROW = 130, 260, 18

models = (DOCS / "performance.md").read_text().split("\n### ")[1]
rows = re.findall(r"^\| `(\w+)` \|.*\| ([\d.]+) \|$", models, re.MULTILINE)
height = ROW * (len(rows) + 2)
parts = [
    f'<svg xmlns="http://www.w3.org/2000/svg" width="520" height="{height}" font-family="sans-serif" font-size="12">',
    '<rect width="100%" height="100%" fill="white"/>',
    f'<text x="{LEFT}" y="14">Time, where the faster peer takes 1. Shorter is faster.</text>',
    f'<path d="M{LEFT + UNIT} {ROW}V{height - 6}" stroke="gray"/>',
]
for i, (name, ratio) in enumerate(rows):
    y, width = ROW * (i + 1) + 6, round(UNIT * float(ratio))
    parts += [
        f'<text x="{LEFT - 6}" y="{y + 11}" text-anchor="end">{name}</text>',
        f'<rect x="{LEFT}" y="{y}" width="{width}" height="14" fill="{"steelblue" if float(ratio) <= 1 else "peru"}"/>',
        f'<text x="{LEFT + width + 4}" y="{y + 11}">{ratio}</text>',
    ]
(DOCS / "performance.svg").write_text("\n".join([*parts, "</svg>\n"]))
