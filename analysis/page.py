"""A self-contained HTML report: the answer first, then figures and tables, then how to repeat it."""

import base64
import io
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from .csvfiles import write_atomically
from .folder import ResultFolder
from .provenance import describe_hardware

#: Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442")


def format_cell(value: Any) -> str:
    if pd.isna(value):
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)


class Page:
    """Collects blocks in order. All text is escaped."""

    def __init__(self, folder: ResultFolder, title: str, answer: str) -> None:
        self._folder = folder
        self._title = title
        self._answer = answer
        self._blocks: list[dict[str, Any]] = []
        if not folder.complete:
            cause = folder.manifest.get("stopped_by") or "still running, or killed"
            self.warning(f"These results are incomplete ({cause}). The page shows what was finished.")

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def warning(self, text: str) -> None:
        self._blocks.append({"kind": "warning", "text": text})

    def code(self, text: str, summary: str = "") -> None:
        """With a `summary`, the block is folded away behind it."""
        self._blocks.append({"kind": "code", "text": text, "summary": summary})

    def table(self, frame: pd.DataFrame) -> None:
        classes = ["number" if pd.api.types.is_numeric_dtype(kind) else "" for kind in frame.dtypes]
        rows = [[format_cell(value) for value in row] for row in frame.itertuples(index=False)]
        self._blocks.append(
            {"kind": "table", "header": list(frame.columns), "classes": classes, "rows": rows}
        )

    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Embed `figure`, and save it for papers as figures/NAME.pdf."""
        # A name with dollar signs is a name, not a formula. Log axes write their own ticks as formulas.
        for label in figure.findobj(Text):
            if "$" in label.get_text() and "mathdefault" not in label.get_text():
                label.set_parse_math(False)
        figures = self._folder.path / "figures"
        figures.mkdir(exist_ok=True)
        figure.savefig(figures / f"{name}.pdf")
        figure.set_layout_engine("none")  # The PNG keeps the PDF's layout, which is slow to work out.
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=150)
        encoded = base64.b64encode(png.getvalue()).decode()
        width = round(figure.get_figwidth() * 100)
        self._blocks.append({"kind": "figure", "png": encoded, "width": width, "text": caption})

    def write(self, command: str) -> Path:
        """End with what is needed to repeat the work, and save report.html."""
        manifest = self._folder.manifest
        self.heading("To repeat it")
        self.code(command)
        self.text(f"Started {manifest['started']} on {describe_hardware(manifest['hardware'])}.")
        self.text(", ".join(f"{name} {version}" for name, version in manifest["packages"].items()))
        self.code(json.dumps(manifest["settings"], indent=2), summary="All settings")
        source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        path = self._folder.path / "report.html"
        write_atomically(
            path, template.render(title=self._title, answer=self._answer, blocks=self._blocks).encode()
        )
        return path
