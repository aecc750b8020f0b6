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
    """Long text wraps, even within an address, and an interval is set smaller than its value."""
    if len(str(value)) > 40:
        return r"\parbox[t]{16em}{\raggedright " + _text(value).replace("/", r"/\allowbreak{}") + r"\strut}"
    return INTERVAL.sub(r"{\\scriptsize \g<0>}", _text(value))


def latex_table(frame: pd.DataFrame, caption: str) -> str:
    r"""The frame's columns, without its index, as a `table` for the booktabs and graphicx packages.

    A table that is wider than the line is scaled down to it.

    >>> print(latex_table(pd.DataFrame({"$x_1$": ["5%"]}), "A & B").splitlines()[7])
    \$x\_1\$ \\
    """
    cells = [frame.columns, *frame.to_numpy(object)]
    header, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in cells)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_text(caption)}}}",
        r"\small\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * frame.shape[1]}}}",
        *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
