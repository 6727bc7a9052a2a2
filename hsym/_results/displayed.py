"""How results show in Jupyter."""

from __future__ import annotations

from typing import Any


class Displayed:
    def _repr_html_(self: Any) -> str:
        from hsym._results.markup import result_html

        return result_html(self)

    def _repr_latex_(self: Any) -> str:
        from hsym._results.exposition import exposition

        shown = exposition(self)
        return f"$\\displaystyle \\textbf{{{shown.status}}}" + (f"\\colon \\quad {shown.gist}$" if shown.gist else "$")
