"""What every page must do in a real browser."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
PAPER = {"width": 700, "height": 1000}  # A4 within its margins


@contextmanager
def new_tab():
    """Short-lived, since Playwright keeps an event loop running that other tests would meet."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        yield chromium.new_page(viewport=DESKTOP, offline=True)
        chromium.close()


def faults(*folders):
    found, heard = [], []
    with new_tab() as tab:
        tab.on("console", lambda said: said.type == "error" and heard.append(said.text))
        tab.on("pageerror", lambda error: heard.append(f"script error: {error}"))
        tab.on("request", lambda r: r.url.startswith("file:") or heard.append(f"request: {r.url}"))
        for folder in folders:
            tab.emulate_media(media="screen")
            tab.set_viewport_size(DESKTOP)
            tab.goto((Path(folder).resolve() / "index.html").as_uri())
            seen = [
                *_links(tab),
                *_figures(tab),
                *_opening(tab),
                *_sorting(tab),
                *_layout(tab),
                *heard,
            ]
            found += [f"{folder}: {fault}" for fault in seen]
            heard.clear()
    return found


def _links(tab):
    ids = tab.eval_on_selector_all("[id]", "all => all.map(e => e.id)")
    yield from (f"two elements have the id {id}" for id in set(ids) if ids.count(id) > 1)
    for link in set(tab.eval_on_selector_all("a", "all => all.map(a => a.href)")):
        if link.startswith("https://doi.org/10."):
            continue
        parts = urlsplit(link)
        target, anchor = Path(url2pathname(parts.path)), unquote(parts.fragment)
        # Predictions are left out where reports are shared.
        if parts.scheme != "file" or not target.is_file() or target.suffix == ".parquet":
            yield f"broken link: {link}"
        elif anchor and f'id="{anchor}"' not in target.read_text(encoding="utf-8"):
            yield f"broken anchor: {link}"


def _figures(tab):
    described = """all => all.map(image => [
        image.src, image.naturalWidth, image.alt,
        [...image.closest("figure")?.querySelectorAll("a[download]") ?? []].map(a => a.href)
    ])"""
    for source, width, text, downloads in tab.eval_on_selector_all("img", described):
        if not width:
            yield f"does not show: {source}"
        if len(text.split()) < 5:
            yield f"no text alternative: {source}"
        if downloads != [source, source.removesuffix("svg") + "pdf"]:
            yield f"no downloads: {source}"


def _is_current(tab):
    """Release 0.1.0's pages have no bar of links, and only the older checks apply to them."""
    return bool(tab.query_selector("nav.site"))


def _boxes(tab, selector):
    """Those that are shown."""
    described = """all => all.filter(e => e.checkVisibility()).map(e => ({
        ...e.getBoundingClientRect().toJSON(),
        text: e.innerText.slice(0, 40),
        hidden: e.scrollWidth - e.clientWidth,
    }))"""
    return tab.eval_on_selector_all(selector, described)


def _opening(tab):
    if not _is_current(tab) or tab.query_selector("main.overview"):
        return
    if not (answer := tab.query_selector(".answer")):
        yield "no answer"
    elif len(re.findall(r"(?<! al)[.?!](?= [^a-z]|$)", answer.inner_text())) > 3:
        yield f"an answer of more than three sentences: {answer.inner_text()}"
    tops = [box["top"] for box in _boxes(tab, "figure.key")]
    if tab.query_selector("img") and min(tops, default=1e4) > DESKTOP["height"] - 200:
        yield "no key figure on the first screen"


def _on_a_desktop(tab):
    for box in _boxes(tab, ".scroll:has(table)"):
        if box["hidden"] > 1 or box["left"] < 0:
            yield f"desktop: a table hides columns: {box['text']}"


def _on_a_phone(tab):
    for box in _boxes(tab, "a[download], nav > a, summary"):
        if min(box["width"], box["height"]) < 44:
            yield f"phone: too small to tap: {box['text']}"
    for box in _boxes(tab, ".verdict, .stack td, .answer, .ruling, .glance, figure.key img"):
        if box["right"] > PHONE["width"]:
            yield f"phone: out of sight: {box['text']}"


def _sorting(tab):
    """Sorts each table by its last column of numbers, or else its first, in both directions."""
    clicked = """all => all.map(table => {
        const headings = [...table.querySelectorAll("thead th")];
        if (!headings.length || !headings.every(h => h.querySelector("button"))) return null;
        const column = Math.max(headings.findLastIndex(h => h.matches(".number")), 0);
        return [headings[column].matches(".number"), ...[1, 2, 3].map(() => {
            headings[column].querySelector("button").click();
            return [...table.tBodies[0].rows].map(row => row.cells[column].textContent);
        })];
    })"""
    for number, table in enumerate(tab.eval_on_selector_all("table", clicked), 1):
        if table is None:
            yield f"table {number} has headings that do not sort"
            continue
        is_numeric, up, down, back = table
        if not sorted(up) == sorted(down) == sorted(back):
            yield f"table {number} loses rows when sorted"
        if is_numeric and not _values(up) == sorted(_values(up)) == _values(down)[::-1]:
            yield f"table {number} is out of order: {up}"


def _values(cells):
    return [float(re.split(r"\s", cell)[0].replace("−", "-")) for cell in cells if cell != "–"]


def _layout(tab):
    measured = """() => [
        document.documentElement.scrollWidth,
        Math.min(...[...document.querySelectorAll("img:not(.key *)")].map(e => e.width), 1e4),
    ]"""
    for name, size in {"desktop": DESKTOP, "phone": PHONE, "print": PAPER}.items():
        tab.set_viewport_size(size)
        tab.emulate_media(media="print" if name == "print" else "screen")
        width, narrowest = tab.evaluate(measured)
        if width > size["width"]:
            yield f"{name}: {width} pixels wide"
        if name != "print" and _is_current(tab):
            yield from _on_a_phone(tab) if name == "phone" else _on_a_desktop(tab)
        if narrowest < 600:  # where a figure's labels fall under ten pixels
            yield f"{name}: a figure is only {narrowest} pixels wide"
