"""Sections to one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ipd_tmle.report.blocks import Section
from ipd_tmle.report.numbers import WITHHELD, counted
from ipd_tmle.report.sections.data import data
from ipd_tmle.report.sections.diagnostics import diagnostics
from ipd_tmle.report.sections.findings import findings
from ipd_tmle.report.sections.further import further
from ipd_tmle.report.sections.methods import methods
from ipd_tmle.report.sections.modification import modification
from ipd_tmle.report.sections.regimens import regimens
from ipd_tmle.report.sections.sensitivity import sensitivity
from ipd_tmle.report.sections.summary import notices
from ipd_tmle.report.view import View


class Image(NamedTuple):
    title: str
    svg: bytes


def sections(view: View, provenance: Mapping[str, Any]) -> list[Section]:
    parts = (findings, modification, further, regimens, data, diagnostics, sensitivity)
    return [
        section for section in (*(part(view) for part in parts), methods(view, provenance)) if section.blocks
    ]


def page(view: View, sections: Sequence[Section], images: Mapping[str, Image]) -> str:
    """Figures go in as images, and the page's policy allows no request and no script but its own."""
    sizes = (
        view.patients(f"{'synthetic ' * view.settings.synthetic}patient"),
        counted(len(view.studies), "study", "studies"),
        counted(len(view.settings.drugs), "drug"),
    )
    assets = files("ipd_tmle.report") / "assets"
    script = (assets / "report.js").read_text(encoding="utf-8")
    environment = Environment(
        loader=PackageLoader("ipd_tmle.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("report.html.j2").render(
        title="Which drugs work, and for whom" + " (synthetic data)" * view.settings.synthetic,
        subtitle=" · ".join(sizes),
        synthetic=view.settings.synthetic,
        notices=notices(view),
        hidden_note=f"<{view.settings.small_count} may be none. {WITHHELD}: too few patients to show.",
        sections=sections,
        images=images,
        style=(assets / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
