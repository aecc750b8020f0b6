import shutil
import subprocess

import pandas as pd
import pytest

from bodylib.files import shipped
from bodylib.views.latex import latex_table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_published_tables_and_odd_names_compile_within_an_articles_width(tmp_path):
    files = list(shipped("reports").glob("full/tables/*.tex"))
    frames = [pd.read_csv(path.with_suffix(".csv"), dtype=str, keep_default_na=False).head(30) for path in files]
    frames.append(pd.DataFrame({"$x_1$ & 5%": ["[a]", "*b", "\\input{c}", "<u>~^#|"]}))
    body = "\\clearpage\n".join(latex_table(frame, "A & B") for frame in frames)
    head = "\\documentclass{article}\\usepackage{booktabs,graphicx}\\begin{document}\n"
    (tmp_path / "all.tex").write_text(f"{head}{body}\\end{{document}}\n", encoding="utf-8")
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, text=True)
    assert len(frames) > 30 and "Overfull \\hbox" not in log
