"""Matplotlib's SVG without its bulk, and with ids that are the same in every run."""

import re

# Text has its angle brackets escaped, so this never matches inside a user's words.
_TAG = re.compile(r"(?:(?<=>)\n *)?(<[^<>]+>)")
_REFERENCE = re.compile(r'(url\(#|href="#)([\w-]+)')
_ID = re.compile(r' id="([^"]*)"')
_POINTS = re.compile(r' (?:d|x|y)="[^"]*"|(?:rotate|translate)\([^)]*\)')


def compact(svg: str) -> str:
    """Rounds to a hundredth of a point, and drops the ids and groups that nothing needs.

    >>> compact('<g id="axes_1"><path id="m9f" d="M 1.23456 0 \\nz"/><use href="#m9f"/></g>')
    '<path id="i0" d="M 1.23 0 z"/><use href="#i0"/>'
    """
    used = (name for tag in _TAG.findall(svg) for _, name in _REFERENCE.findall(tag))
    names = {name: f"i{number}" for number, name in enumerate(dict.fromkeys(used))}
    open_groups: list[bool] = []

    def shorter(match: re.Match[str]) -> str:
        tag = _ID.sub(lambda id: f' id="{names[id[1]]}"' if id[1] in names else "", match[1])
        if tag == "</g>":
            return tag if open_groups.pop() else ""
        if re.match(r"<g[ >]", tag) and not tag.endswith("/>"):
            open_groups.append(tag != "<g>")
        if tag in ("<g>", "<g/>"):
            return ""
        tag = _REFERENCE.sub(lambda found: found[1] + names[found[2]], tag)
        return _POINTS.sub(_rounded, tag)

    return _TAG.sub(shorter, svg)


def _rounded(points: re.Match[str]) -> str:
    text = re.sub(r"-?\d+\.\d{3,}", lambda x: f"{round(float(x[0]), 2):zg}", points[0])
    return re.sub(r"\s+", " ", text)
