"""What the analyses return: the command's JSON, with its main parts typed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Literal


def _table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        texts = (escape("" if cell is None else str(cell)) for cell in cells)
        return (
            "<tr>" + "".join(f'<{tag} style="text-align:left">{t}</{tag}>' for t in texts) + "</tr>"
        )

    body = "".join(line("td", row) for row in rows)
    table = f"<table>{line('th', headings)}{body}</table>" if body else ""
    return f"<p>{escape(caption)}</p>{table}"


class Report:
    """`report["key"]` reads the command's JSON, which `json` holds whole."""

    def __init__(self, json: dict[str, Any]) -> None:
        self.json = json

    def __getitem__(self, key: str) -> Any:
        return self.json[key]

    def __bool__(self) -> bool:
        raise TypeError("a report is neither true nor false; see `passed`, or its JSON")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {', '.join(self.json)}>"


@dataclass(frozen=True)
class Fault:
    op: int | None  # the likeliest of `ops`
    ops: tuple[int, ...]
    cause: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.evidence} ({self.cause})"


class DiffReport(Report):
    def __init__(self, json: dict[str, Any]) -> None:
        super().__init__(json)
        self.verdict: Literal["pass", "fail", "incomplete"] = json["verdict"]
        self.passed = self.verdict == "pass"
        self.faults = tuple(
            Fault(fault["op"], tuple(fault["ops"]), fault["cause"], fault["evidence"])
            for fault in json["faults"]
        )

    def __str__(self) -> str:
        return "\n".join([self["summary"], *map(str, self.faults[1:])])

    def _repr_html_(self) -> str:
        rows = ((fault.op, fault.cause, fault.evidence) for fault in self.faults)
        return _table(self["summary"], ("op", "cause", "evidence"), rows)


class HuntReport(DiffReport):
    def __init__(self, json: dict[str, Any], folder: Path) -> None:
        super().__init__(json)
        name = json["hunt"]["model"]
        self.model: Path | None = folder / name if name else None  # the smallest that fails
        self.ops: tuple[int, ...] = tuple(json["hunt"]["ops"])  # its layers, in the original
        self.runs: int = json["hunt"]["runs"]


class ProbeReport(Report):
    def __init__(self, json: dict[str, Any], folder: Path) -> None:
        super().__init__(json)
        self.profile = folder / "profile.json"
        self.bit_for_bit: bool = json["bit_for_bit"]  # in every family
        self.runs: int = json["runs"]

    def __str__(self) -> str:
        return "\n".join(f"{f['family']} {f['type']}: {f['result']}" for f in self["families"])


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Literal["error", "warning", "note"]
    op: int | None
    tensor: int | None
    message: str
    fix: str

    def __str__(self) -> str:
        return f"{self.severity}: {self.message} ({self.rule})"


class CheckReport(Report):
    def __init__(self, json: dict[str, Any]) -> None:
        super().__init__(json)
        self.findings = tuple(
            Finding(f["rule"], f["severity"], f.get("op"), f.get("tensor"), f["message"], f["fix"])
            for f in json["findings"]
        )
        self.passed = all(finding.severity == "note" for finding in self.findings)

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings)) or "no findings"

    def _repr_html_(self) -> str:
        rows = ((f.severity, f.rule, f.op, f.message, f.fix) for f in self.findings)
        caption = f"Findings: {len(self.findings)}"
        return _table(caption, ("severity", "rule", "op", "message", "fix"), rows)


@dataclass(frozen=True)
class Remedy:
    name: str
    ops: tuple[int, ...] | None  # None for every layer
    gain_db: float  # measured
    bytes: int  # of the model with it
    wide_multiply_adds: float  # that are then in 16 bits or float

    def __str__(self) -> str:
        place = "every layer" if self.ops is None else f"op {', '.join(map(str, self.ops))}"
        return f"{self.gain_db:+.1f} dB: {self.name} at {place}"


def _remedy(row: dict[str, Any]) -> Remedy:
    ops = row.get("ops", None if row.get("op") is None else [row["op"]])
    place = None if ops is None else tuple(ops)
    return Remedy(row["remedy"], place, row["gain_db"], row["bytes"], row["wide_multiply_adds"])


class CompareReport(Report):
    def __init__(self, json: dict[str, Any], html: str) -> None:
        super().__init__(json)
        self.html = html
        self.advice = tuple(map(_remedy, json["advice"]["tried"] if json["advice"] else ()))
        self.accuracy: dict[str, float] | None = json["accuracy"]

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and the notebook's leave each other alone."""
        style = "width:100%;height:40em;border:0"
        return (
            f'<iframe sandbox title="nnref" style="{style}" srcdoc="{escape(self.html)}"></iframe>'
        )


class RepairReport(CompareReport):
    """Its figures are from the inputs that were held back. `model` is None if nothing helped."""

    def __init__(self, json: dict[str, Any], html: str, model: bytes | None) -> None:
        super().__init__(json, html)
        fix = json["fix"]
        self.model = model
        self.snr_db: float = fix["snr_db"]
        self.snr_db_before: float = fix["snr_db_before"]
        self.changes = tuple(map(_remedy, fix["changes"]))
        self.accuracy = fix["accuracy"]

    def __str__(self) -> str:
        if self.model is None:
            return f"nothing helps: {self['fix']['not_written']}"
        outcome = f"{self.snr_db:.1f} dB, up from {self.snr_db_before:.1f} dB"
        return "\n".join([outcome, *map(str, self.changes)])
