import shutil
from xml.etree import ElementTree

import pytest

import saturate
from tests.lab.experiment import ODD_NAME, PROGRAM


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if the page complains or asks for anything else."""
    page, complaints, requests, opened = browser.new_page(), [], [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def open_file(path):
        opened.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert (complaints, requests) == ([], opened)


def column(page, name):
    index = page.locator("#runs th").all_inner_texts().index(name)
    return page.locator(f"#runs td:nth-child({index + 1})").all_inner_texts()


def test_the_table_sorts_with_empty_cells_last(finished, visit):
    page = visit(finished.folder / "report.html")
    heading = page.locator("#runs th", has_text="ops after")
    heading.click()
    assert column(page, "ops after") == ["1", "1", "3", "", ""]
    heading.click()
    assert column(page, "ops after") == ["3", "1", "1", "", ""]
    page.locator("#runs th", has_text="variant").press("Enter")
    assert column(page, "variant") == ["ablation", "phases", "phases", "saturate", "saturate"]


def test_a_name_stays_text_in_tables_and_plots(finished, visit):
    page = visit(finished.folder / "report.html")
    assert set(column(page, "program")) == {ODD_NAME, "=1+1.mlir"}
    assert "<b>=1+1" in page.locator("#size-plot text").all_text_contents()
    assert page.locator("b").count() == 0


def test_plots_are_saved_as_svg(finished):
    files = sorted((finished.folder / "plots").iterdir())
    assert [file.stem for file in files] == ["growth", "rules", "size", "time"]
    assert all(ElementTree.parse(file).getroot().tag.endswith("svg") for file in files)


def test_the_report_of_one_run_draws_both_graphs(command, tmp_path, visit):
    program, report = tmp_path / ODD_NAME, tmp_path / "run.html"
    program.write_text(PROGRAM.replace("@main", '@"<b>=1+1"'))
    assert command("opt", program, "--report", report).exit_code == 0
    page = visit(report)
    before, after = (page.locator(f"#{id} text").all_text_contents() for id in ("before", "after"))
    assert (before.count("Neg"), after.count("Neg"), after.count("Abs")) == (2, 0, 1)
    assert "@<b>=1+1" in before
    assert (page.inner_text("h1"), page.locator("b").count()) == (ODD_NAME, 0)


def test_results_display_in_a_notebook(finished):
    shown = saturate.optimize(PROGRAM)._repr_html_()
    assert all(part in shown for part in ("<svg", "saturated", "&#34;tf.Abs&#34;"))
    assert finished._repr_html_().startswith("<iframe")
    assert "&lt;table id=&quot;runs&quot;" in finished._repr_html_()
