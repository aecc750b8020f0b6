"""Tables for a paper. Whatever a user named stays text in them."""

import pandas as pd

SPELLED = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
SPELLED |= {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "²": r"$^2$", "–": "--"}
# A row that began with a bracket or a star would be taken for an option of the line break before it.
ESCAPES = str.maketrans(SPELLED | {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"{{{sign}}}" for sign in "[]*"})


def _text(value: object) -> str:
    return " ".join(str(value).split()).translate(ESCAPES)


def latex_table(frame: pd.DataFrame, caption: str) -> str:
    r"""The frame's columns, without its index, as a `table` for the booktabs package.

    >>> print(latex_table(pd.DataFrame({"$x_1$": ["5%"]}), "A & B").splitlines()[5])
    \$x\_1\$ \\
    """
    header, *rows = (" & ".join(map(_text, row)) + r" \\" for row in [frame.columns, *frame.to_numpy(object)])
    tabular = [rf"\begin{{tabular}}{{{'l' * frame.shape[1]}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_text(caption)}}}",
        *tabular,
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
