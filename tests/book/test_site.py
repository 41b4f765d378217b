"""The built site in a real browser, and the PDF and archive beside it."""

import hashlib
import json
import re
import zipfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import papermill
import pytest
import yaml
from bs4 import BeautifulSoup

pytestmark = pytest.mark.site

ROOT = Path(__file__).parents[2]
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
WIDTHS = (1280, 375)

FAULTS = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const width = document.documentElement.clientWidth;
  const scrolls = e => e && e.tagName !== "ARTICLE" &&
    (["auto", "scroll"].includes(getComputedStyle(e).overflowX) || scrolls(e.parentElement));
  return [
    ...all(".math").filter(e => !e.querySelector("mjx-container svg")).map(e => "unrendered: " + e.textContent),
    ...all("[data-mjx-error], mjx-container [fill=red]").map(e => "bad TeX: " + e.closest(".math").textContent),
    ...all("article img").filter(e => !e.naturalWidth || e.alt.length < 20 || /\\.png$/.test(e.alt))
      .map(e => "no picture or no alt text: " + e.alt),
    ...all("article img, .explorer").filter(e => !e.closest("figure")?.querySelector("figcaption"))
      .map(() => "no caption"),
    ...all("article :is(table, img, pre, p, mjx-container, svg.marks)")
      .filter(e => e.checkVisibility() && e.getBoundingClientRect().right > width + 1 && !scrolls(e.parentElement))
      .map(e => "overflows: " + (e.textContent || e.outerHTML).slice(0, 80)),
    ...(document.documentElement.scrollWidth > width ? ["the page scrolls sideways"] : []),
  ];
}"""


@cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.mark.parametrize("name", PAGES)
def test_page_renders_at_both_widths(visit, name):
    page = visit(f"{name}.html")
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("!document.querySelector('.explorer:not(.live)')")
        page.wait_for_timeout(400)  # the sidebar slides away
        assert page.evaluate(FAULTS) == []
    assert not re.search(r"np\.(float|int)\d|\bnan\b|\{eval\}|\$\$", page.inner_text("article"))


def test_the_page_check_can_fail(visit):
    page = visit("chapters/citing.html", 375)
    page.evaluate("""document.querySelector("article").innerHTML +=
        '<span class="math">x</span><p style="width: 900px">wide</p><img alt="">'""")
    found = " ".join(page.evaluate(FAULTS))
    assert all(fault in found for fault in ("unrendered", "overflows", "no alt text", "no caption"))


@pytest.mark.parametrize("name", PAGES)
def test_links_tags_and_download(site, name):
    path = site / f"{name}.html"
    for link in parsed(path).select("a[href]"):
        url = urlsplit(link["href"])
        if not url.scheme:
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            assert target.is_file(), link["href"]
            assert not url.fragment or parsed(target).find(id=unquote(url.fragment)), link["href"]
    assert parsed(path).select_one("meta[name=citation_title]")
    assert str(ROOT) not in path.read_text(encoding="utf-8")
    if parsed(path).select(".cell"):
        (download,) = {link["href"] for link in parsed(path).select("a[href*=_sources][href$='.ipynb']")}
        nbformat.validate(nbformat.read(path.parent / download, 4))


def test_a_downloaded_page_runs(site, tmp_path):
    run = papermill.execute_notebook(site / "_sources/chapters/lemma-2.ipynb", None, cwd=tmp_path, progress_bar=False)
    assert "Checked by SymPy" in json.dumps(run)
    assert "To run it, install" in run.cells[0].source


def test_source_links_follow_the_one_setting(site):
    url = yaml.safe_load((ROOT / "_config.yml").read_text())["repository"]["url"]
    page = parsed(site / "chapters/theorem.html")
    assert bool(page.select(".btn-source-repository-button")) == bool(page.select("a[href*=mybinder]")) == bool(url)


def test_the_menu_opens_on_a_phone(visit):
    page = visit("chapters/index.html", 375)
    page.locator(".primary-toggle:visible").click()
    page.locator(".bd-sidenav a:visible", has_text="What holds").click()
    page.wait_for_url("**/what-holds.html")


@pytest.mark.parametrize("width", WIDTHS)
def test_search(visit, width):
    page = visit("chapters/citing.html", width)
    page.locator(".search-button__button:visible, .search-button:visible").first.click()
    page.locator("input[name=q]:visible").fill("eccentricity")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*='heuristic.html']").first.wait_for()


@pytest.mark.parametrize("width", WIDTHS)
def test_the_kernel_explorer(visit, width):
    page = visit("chapters/index.html", width)
    chart, seen = page.locator(".explorer.live svg.marks"), []
    for geometry, step in (("line", "-2"), ("ring", "-2"), ("ring", "8")):
        page.select_option(".explorer select", geometry)
        page.fill(".explorer input[type=range]", step)
        page.wait_for_timeout(300)
        seen.append(re.search(r"Gaussian ([\d.]+), linear ([\d.]+)", chart.text_content()).groups())
    assert seen[0][1] != seen[1][1] == seen[2][1] == seen[2][0] != seen[1][0]


@pytest.mark.parametrize("width", WIDTHS)
def test_the_study_explorer(visit, width):
    page = visit("chapters/reproduction.html", width)
    page.select_option(".explorer.live select[name=data_set]", "wine")
    page.select_option(".explorer.live select[name=network]", "1024")
    page.locator(".explorer [aria-label*='32.49']").first.wait_for()  # the last entry of the paper's Table X


def test_the_explorers_leave_a_picture_without_javascript(site):
    for name in ("index", "reproduction"):
        assert parsed(site / f"chapters/{name}.html").select_one(".explorer > img[src^='data:image/png']")


def test_the_pdf_has_no_folded_code_and_no_lost_characters(pdf):
    source, log = ((pdf.parent / f"latex/book.{kind}").read_text(errors="replace") for kind in ("tex", "log"))
    assert "bandwidth\\PYGZus{}axis" not in source and "load\\PYGZus{}digits" in source
    assert "Missing character" not in log and "undefined" not in log


def test_the_archive_is_whole_and_opens_offline(archive, visit, tmp_path):
    zipfile.ZipFile(archive).extractall(tmp_path)
    folder = tmp_path / archive.stem
    sums = dict(reversed(line.split("  ")) for line in (folder / "SHA256SUMS").read_text().splitlines())
    assert all(hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest for name, digest in sums.items())
    assert {"book.pdf", "source/requirements.lock", "source/chapters/results/study.json"} <= set(sums)
    visit("chapters/index.html", folder=folder / "site").locator(".explorer.live").wait_for()
