"""Both explorers in headless Chromium. Screenshots are left in the test's temporary folder."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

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
def lab(tmp_path):
    """The address of notebook 05, in a JupyterLab with folders of its own, which asks nothing of the network."""
    shutil.copy(shipped("notebooks") / "05_cmc_explorer.ipynb", tmp_path)
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    token, log = secrets.token_hex(), tmp_path / ".log"
    own = {name: str(tmp_path / ".jupyter") for name in folders} | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=18888"]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with log.open("w") as file, subprocess.Popen(command, cwd=tmp_path, env=os.environ | own, stderr=file) as server:
        try:
            address = until(lambda: re.search(r"http://127\.0\.0\.1:\d+/lab", log.read_text()))[0]
            yield f"{address}/tree/05_cmc_explorer.ipynb?token={token}"
        finally:
            server.terminate()


def until(condition):
    for _ in range(600):
        if found := condition():
            return found
        time.sleep(0.1)
    pytest.fail("Nothing happened for a minute.")


def test_the_controls_move_the_curves_in_jupyterlab(browser, lab, tmp_path):
    page = browser.new_page(viewport={"width": 1500, "height": 2000})
    page.set_default_timeout(90_000)
    page.goto(lab)
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'")
    page.evaluate("async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }")
    page.evaluate("jupyterapp.commands.execute('application:toggle-left-area')")
    explorer = page.locator(".explorer")
    explorer.scroll_into_view_if_needed()
    api.expect(explorer.locator("table")).to_contain_text("1,360", timeout=30_000)
    seen = [until(lambda: page.evaluate(CURVES))]
    explorer.screenshot(path=tmp_path / "opening.png")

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
    for part, move in {
        "table": lambda: slider("Threshold").press("PageUp"),
        ".strip": lambda: explorer.get_by_label("List").select_option(index=1),
    }.items():
        before = explorer.locator(part).first.text_content()
        move()
        api.expect(explorer.locator(part).first).not_to_have_text(before, timeout=30_000)
    explorer.get_by_role("button", name="Save figure").click()
    api.expect(explorer).to_contain_text("Saved in explorer-saves/DET-1", timeout=30_000)
    assert not page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count()
    page.close()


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
    page.mouse.move(250, 520)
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
