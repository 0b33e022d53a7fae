"""A report that is written once and rendered as self-contained HTML and as Markdown."""

import base64
import html
import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
p { max-width: 50rem } h2 { margin-top: 2.2rem } img { max-width: 100% } div { overflow-x: auto }
table { border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; margin: 0.8rem 0 }
th, td { padding: 0.2rem 0.6rem; border-bottom: 1px solid #ddd; text-align: right } th { border-color: #444 }
.text { text-align: left } td:not(.text) { white-space: nowrap }
"""


class Report:
    """Everything added is escaped. Markdown gets the text and tables, without figures or what is marked as detail."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._html: list[str] = [f"<h1>{html.escape(title)}</h1>"]
        self._markdown: list[str] = [f"# {title}"]
        self._detail = False

    def _add(self, page: str, markdown: str) -> None:
        self._html.append(page)
        if not self._detail:
            self._markdown.append(markdown)

    def section(self, title: str, *, detail: bool = False) -> None:
        self._detail = detail
        self._add(f"<h2>{html.escape(title)}</h2>", f"## {title}")

    def text(self, text: str) -> None:
        """Add a paragraph, in which backticks mark code."""
        pieces = enumerate(html.escape(text).split("`"))
        self._add("<p>" + "".join(f"<code>{p}</code>" if n % 2 else p for n, p in pieces) + "</p>", text)

    def add_notes(self, markdown: str) -> None:
        """Add Markdown that has only `##` headings and paragraphs."""
        for block in markdown.strip().split("\n\n"):
            if block.startswith("## "):
                self.section(block[3:])
            else:
                self.text(" ".join(block.split()))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
        cells = [[str(cell) for cell in row] for row in (header, *rows)]
        if len(cells) == 1:
            return
        styles = [' class="text"' if column < text_columns else "" for column in range(len(header))]
        page = [
            "<tr>" + "".join(f"<{tag}{style}>{html.escape(cell)}</{tag}>" for style, cell in zip(styles, row)) + "</tr>"
            for tag, row in zip(["th", *["td"] * len(cells)], cells)
        ]
        cells.insert(1, ["---" if style else "--:" for style in styles])
        lines = ["| " + " | ".join(html.escape(c, False).replace("|", "\\|") for c in row) + " |" for row in cells]
        self._add("<div><table>\n" + "\n".join(page) + "\n</table></div>", "\n".join(lines))

    def figure(self, figure: "Figure", description: str) -> None:
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=100, metadata={"Software": None})
        source = "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
        self._html.append(f'<img alt="{html.escape(description)}" src="{source}">')

    def html(self) -> str:
        head = f'<meta charset="utf-8"><title>{html.escape(self._title)}</title><style>{_STYLE}</style>'
        return "\n".join([f'<!doctype html><html lang="en"><head>{head}</head><body>', *self._html, "</body></html>"])

    def markdown(self) -> str:
        return "\n\n".join(self._markdown)
