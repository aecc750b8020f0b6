"""Tables for a paper. Whatever a user named stays text in them."""

import pandas as pd

from bodylib.views.text import INTERVAL

SPELLED = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
SPELLED |= {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "²": r"$^2$", "–": "--"}
# A row that began with a bracket or a star would be taken for an option of the line break before it.
ESCAPES = str.maketrans(SPELLED | {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"{{{sign}}}" for sign in "[]*"})


def _text(value: object) -> str:
    return " ".join(str(value).split()).translate(ESCAPES)


def _cell(value: object) -> str:
    """An interval is set smaller than its value, which keeps a table of them narrow."""
    return INTERVAL.sub(r"{\\scriptsize \g<0>}", _text(value))


def latex_table(frame: pd.DataFrame, caption: str) -> str:
    r"""The frame's columns, without its index, as a `table` for the booktabs and graphicx packages.

    Columns of long text wrap, and a table that is still wider than the line is scaled down to it.

    >>> print(latex_table(pd.DataFrame({"$x_1$": ["5%"]}), "A & B").splitlines()[7])
    \$x\_1\$ \\
    """
    cells = [frame.columns, *frame.to_numpy(object)]
    header, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in cells)
    columns = ["p{16em}" if max(len(str(cell)) for cell in column) > 40 else "l" for column in zip(*cells, strict=True)]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_text(caption)}}}",
        r"\small\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(columns)}}}",
        *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
