"""What the analyses return: the command's JSON, with its main parts typed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal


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
