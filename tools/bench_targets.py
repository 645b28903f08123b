"""The groups of models that bench.py times, and the speeds that each is held to."""

import statistics
from dataclasses import dataclass

QUICK_MS = 1  # a run that short is mostly fixed costs, and is held to a lower speed


@dataclass(frozen=True)
class Group:
    name: str
    models: str  # a pattern for their names
    peer: str
    means: tuple[float, ...]  # under the model's own profile, and if there are two, under fma
    least: float = 0.8
    least_if_quick: float = 0.5

    @property
    def has_fma(self) -> bool:
        return len(self.means) > 1


LITERT_GROUPS = (
    Group("8-bit models", r"int8$", "LiteRT", (1.6,)),
    Group("Float models", r"_f(16|32)$", "LiteRT", (0.85, 1.1)),
    Group("Dynamic range and 16 bits", r"^(?!.*(int8|_f16|_f32)$)", "LiteRT", (0, 0)),
)
ONNX = Group("ONNX models", "", "ONNX Runtime", (0, 1.0), 0.6, 0.6)


@dataclass(frozen=True)
class Timing:
    model: str
    peer_ms: float
    speeds: list[float]  # as a group's `means`


def judge(group: Group, timings: list[Timing]) -> tuple[str, bool]:
    """A sentence on a table's column, and whether it meets the targets."""
    parts, missed = [], []
    for k, (label, wanted) in enumerate(zip(("", "under `fma` "), group.means, strict=False)):
        mean = statistics.geometric_mean(timing.speeds[k] for timing in timings)
        worst = min(timings, key=lambda timing: timing.speeds[k])
        parts.append(
            f"{label}geometric mean {mean:.2f}, lowest {worst.speeds[k]:.2f} ({worst.model})"
        )
        missed += [f"the mean {label}is below {wanted}"] * (mean < wanted)
    for timing in timings:
        least = group.least_if_quick if timing.peer_ms < QUICK_MS else group.least
        missed += [f"{timing.model} is below {least}"] * (max(timing.speeds) < least)
    return "; ".join(parts) + "." + f" **Missed:** {', '.join(missed)}." * bool(missed), not missed
