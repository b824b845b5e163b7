"""A table of text, and its Markdown and LaTeX forms."""

import re
from dataclasses import dataclass

from bench.analysis.labels import printable

ROWS_A_FLOAT = 36
MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~$&]|<(?! )")
LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "≥": r"$\geq$",
        "∞": r"$\infty$",
        # After a row's end, these would be read as its options.
        "[": "{[}",
        "*": "{*}",
    }
)


@dataclass(frozen=True)
class Table:
    """The first `names` columns hold names, and the rest numbers."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1

    def markdown(self) -> str:
        rule = ["---"] * self.names + ["---:"] * (len(self.header) - self.names)
        header, *rows = ([markdown_text(c) for c in row] for row in (self.header, *self.rows))
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def latex(self) -> str:
        """Floats that each fit a page. They need the booktabs and graphicx packages."""
        return "\n".join(
            self._float(
                f"{self.title}, continued." if start else f"{self.title}. {self.note}",
                self.rows[start : start + ROWS_A_FLOAT],
            )
            for start in range(0, len(self.rows), ROWS_A_FLOAT)
        )

    def _float(self, caption: str, cells: list[list[str]]) -> str:
        alignment = "l" * self.names + "r" * (len(self.header) - self.names)
        header, *rows = (
            " & ".join(map(_latex_text, row)) + r" \\" for row in (self.header, *cells)
        )
        return "\n".join(
            [
                r"\begin{table}",
                r"\centering\small",
                rf"\caption{{{_latex_text(caption)}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{alignment}}}",
                r"\toprule",
                header,
                r"\midrule",
                *rows,
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
            ]
        )


def markdown_text(text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    return printable(text).translate(LATEX_ESCAPES)
