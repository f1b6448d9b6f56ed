"""Draws a detector's boxes before and after NMS, as an SVG picture."""

from __future__ import annotations

import argparse
from pathlib import Path

import mmdet_ops
import torch
from torch import Tensor

WIDTH, HEIGHT, MARGIN, TITLE = 360, 240, 10, 30
OBJECTS = [[30, 40, 110, 200], [85, 95, 215, 190], [235, 30, 325, 100], [255, 135, 315, 205]]
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]
GUESSES = 12  # for each object


def detect() -> tuple[Tensor, Tensor]:
    """Returns boxes scattered around each object, and scores that are higher for closer boxes."""
    error = 6 * torch.randn(len(OBJECTS) * GUESSES, 4, generator=torch.Generator().manual_seed(0))
    boxes = torch.tensor(OBJECTS).repeat_interleave(GUESSES, dim=0) + error
    return boxes, torch.exp(-error.square().mean(dim=1) / 80)


def panel(left: int, title: str, boxes: Tensor, scores: Tensor, shown: list[int]) -> list[str]:
    lines = [
        f'<g transform="translate({left} {TITLE})">',
        f'<text y="-9">{title}: {len(shown)} boxes</text>',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#f3f3f3"/>',
    ]
    for index in shown:
        x1, y1, x2, y2 = (round(side) for side in boxes[index].tolist())
        lines.append(
            f'<rect x="{x1}" y="{y1}" width="{x2 - x1}" height="{y2 - y1}" fill="none" '
            f'stroke="{COLOURS[index // GUESSES]}" stroke-width="{2 * float(scores[index]):.1f}"/>'
        )
    return [*lines, "</g>"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path, default=Path("nms.svg"))
    picture = parser.parse_args().picture

    device = "cuda" if torch.cuda.is_available() else "cpu"
    boxes, scores = detect()
    _, kept = mmdet_ops.nms(boxes.to(device), scores.to(device), iou_threshold=0.4)

    size = f'width="{2 * WIDTH + 3 * MARGIN}" height="{TITLE + HEIGHT + MARGIN}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">',
        f'<rect {size} fill="white"/>',
        *panel(MARGIN, "Before NMS", boxes, scores, list(range(len(boxes)))),
        *panel(WIDTH + 2 * MARGIN, "After NMS", boxes, scores, kept.tolist()),
        "</svg>\n",
    ]
    try:
        picture.write_text("\n".join(lines))
    except OSError as error:
        parser.error(f"cannot write {picture}: {error.strerror}")
    print(f"NMS on {device} kept {len(kept)} of {len(boxes)} boxes; see {picture}")


if __name__ == "__main__":
    main()
