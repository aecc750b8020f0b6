"""The pages, both explorers and the rating form in headless Chromium. Screenshots stay in the temporary folder."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from bodylib import percent, read_scores
from bodylib.files import shipped
from bodylib.study.report import write_report

api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CURVES = """async () => {
    const svg = await (await fetch(document.querySelector('.explorer .widget-image').src)).text();
    return [...svg.matchAll(/<path d="([^"]*)"[^>]*stroke: #009e73/g)].map((found) => found[1]).join();
}"""


@pytest.fixture(scope="module")
def browser():
    with api.sync_playwright() as playwright:
        places = [*map(shutil.which, ("chromium", "chromium-browser")), playwright.chromium.executable_path]
        if not (found := [place for place in places if place and Path(place).exists()]):
            pytest.skip("no Chromium was found: install it, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=found[0])


@pytest.fixture
def run_in_lab(browser, tmp_path):
    """Runs a notebook of the temporary folder on a laptop's screen, in a JupyterLab that asks nothing of a network."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    token, log = secrets.token_hex(), tmp_path / ".log"
    own = {name: str(tmp_path / ".jupyter") for name in folders} | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=18888"]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    with log.open("w") as file, subprocess.Popen(command, cwd=tmp_path, env=os.environ | own, stderr=file) as server:
        try:
            address = until(lambda: re.search(r"http://127\.0\.0\.1:\d+/lab", log.read_text()))[0]
            yield lambda name: run_all(page, f"{address}/tree/{name}?token={token}")
        finally:
            page.close()
            server.terminate()


def run_all(page, address):
    page.set_default_timeout(90_000)
    page.goto(address)
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'")
    page.evaluate("async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }")
    return page


def right_edge(parts):
    return parts.evaluate_all("(all) => Math.max(...all.map((one) => one.getBoundingClientRect().right))")


def until(condition):
    for _ in range(600):
        if found := condition():
            return found
        time.sleep(0.1)
    pytest.fail("Nothing happened for a minute.")


def test_the_controls_move_the_curves_in_jupyterlab(run_in_lab, tmp_path):
    shutil.copy(shipped("notebooks") / "05_cmc_explorer.ipynb", tmp_path)
    page = run_in_lab("05_cmc_explorer.ipynb")
    explorer = page.locator(".explorer")
    explorer.scroll_into_view_if_needed()
    api.expect(explorer.locator("table")).to_contain_text("1,360", timeout=30_000)
    seen = [until(lambda: page.evaluate(CURVES))]
    page.screenshot(path=tmp_path / "opening.png")
    assert right_edge(explorer.locator("td, .strip > div")) <= right_edge(explorer) + 1
    assert explorer.bounding_box()["height"] < 600

    def slider(name):
        return explorer.locator(".widget-slider", has_text=name).locator(".noUi-handle").last

    moves = {
        "weight": lambda: slider("Weight").press("ArrowRight"),
        "gallery": lambda: slider("Gallery").press("PageDown"),
        "ranks": lambda: slider("Ranks").press("PageUp"),
        "distance": lambda: explorer.get_by_label("Panels by").select_option("distance_m"),
        "DET": lambda: explorer.get_by_label("View").select_option("DET"),
    }
    for name, move in moves.items():
        move()
        seen.append(until(lambda: (now := page.evaluate(CURVES)) not in seen and now))
        if name == "DET":
            explorer.screenshot(path=tmp_path / f"{name}.png")
    readout = explorer.locator(".widget-slider", has_text="Threshold").locator(".widget-readout")
    readout.fill("0.8765")
    readout.press("Enter")
    api.expect(explorer).to_contain_text("Threshold 0.8765.", timeout=30_000)
    before = explorer.locator(".strip").first.text_content()
    explorer.get_by_label("List").select_option(index=1)
    api.expect(explorer.locator(".strip").first).not_to_have_text(before, timeout=30_000)
    page.screenshot(path=tmp_path / "misses.png")
    explorer.get_by_role("button", name="Save figure").click()
    api.expect(explorer).to_contain_text("Saved in explorer-saves/DET-1", timeout=30_000)
    assert not page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count()


def test_a_rater_answers_the_form_on_a_laptop_and_a_phone(run_in_lab, write_people, tmp_path):
    write_people({"identity": ["ann"] * 4 + ["bo"] * 4})
    call = "bodylib.rating_form(bodylib.read_manifest('people.csv'), 'out.csv', rater='r', words=['tall', 'lean'])"
    cell = nbformat.v4.new_code_cell(f"import bodylib\n{call}")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "form.ipynb")
    page = run_in_lab("form.ipynb")
    page.evaluate("jupyterapp.commands.execute('application:toggle-left-area')")
    form = page.locator(".jp-OutputArea-output .widget-vbox").first
    form.get_by_role("button", name="Start").click()
    for question, (width, answer) in enumerate([(1366, "2"), (390, "5")], 1):
        page.set_viewport_size({"width": width, "height": 768})
        api.expect(form).to_contain_text(re.compile(f"{question} of 4.*does not fit.*fits perfectly"), timeout=30_000)
        until(lambda width=width: right_edge(form.locator("button, img")) <= width)
        page.screenshot(path=tmp_path / f"{width}.png")
        form.get_by_role("button", name=answer, exact=True).click()
    api.expect(form).to_contain_text("3 of 4", timeout=30_000)
    assert list(pd.read_csv(tmp_path / "out.csv")["rating"]) == [2, 5]


def test_the_reports_explorer_needs_no_kernel_and_no_network(browser, tmp_path):
    folder = shutil.copytree(shipped("reports") / "full", tmp_path / "full")
    (folder / "explorer.html").unlink(missing_ok=True)
    write_report(folder)
    page, faults = browser.new_page(viewport={"width": 1150, "height": 950}, offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    page.goto((folder / "index.html").as_uri())
    page.get_by_role("link", name="Explore the CMC curves").click()
    api.expect(page.locator("figure .bk-Figure")).to_have_count(5)
    first = read_scores(folder / "scores/LCRIM.npz").summary().loc[0, ["value", "low", "high"]]
    api.expect(page.locator("figure table").first).to_contain_text(f"LCRIM{percent(*first)}")
    page.locator("figure .bk-Figure").first.hover()
    api.expect(page.locator(".bk-Tooltip:visible")).to_have_count(1)
    api.expect(page.locator(".bk-Tooltip:visible")).to_contain_text(re.compile("LCRIM.*NLCRIM.*ours", re.DOTALL))
    page.screenshot(path=tmp_path / "page.png")
    page.mouse.move(0, 0)
    seen = [page.locator("figure").nth(1).screenshot()]
    for move in (
        lambda: page.get_by_label("NLCRIM").uncheck(),
        lambda: page.get_by_label("Last rank").fill("80"),
        lambda: page.get_by_label("Panels by").select_option("distance_m"),
    ):
        move()
        seen.append(until(lambda: (now := page.locator("figure").nth(1).screenshot()) not in seen and now))
    page.get_by_label("200 m").check()
    api.expect(page.locator("figure", has_text="200 m")).to_contain_text("102 probes")
    page.screenshot(path=tmp_path / "distances.png")
    assert not faults


@pytest.mark.parametrize("width", [390, 1366])
def test_a_first_page_fits_a_phone_and_a_laptop(browser, tmp_path, width):
    folder = shutil.copytree(shipped("reports") / "full", tmp_path / "full")
    write_report(folder)
    page = browser.new_page(viewport={"width": width, "height": 768}, offline=True)
    page.goto((folder / "index.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(
        "[...document.querySelectorAll('figcaption')].every((one) => one.scrollWidth <= one.clientWidth)"
    )
    assert page.locator("table").first.bounding_box()["y"] < 768
