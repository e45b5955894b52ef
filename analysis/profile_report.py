"""A profile's results and its report."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, NullFormatter

from .folder import ResultFolder
from .page import Page, format_cell
from .profile import build_table, headroom, read_windows, winners
from .validity import warnings

_MOST_NUMBERED_COLUMNS = 16
_MOST_TIES_NAMED = 6


def _channel(delay_ms: float, rate: float, unit: str) -> str:
    return f"{delay_ms:g} ms" + f" at {rate:g} {unit}" * bool(rate)


class Profile:
    """A profile's folder, finished or not."""

    def __init__(self, path: str | Path) -> None:
        self.folder = ResultFolder.open(path)
        self.path = self.folder.path
        self.windows = read_windows(self.folder)
        self.warnings = warnings(self.windows, self.folder.settings["scenario"]["load"]["mode"])

    @cached_property
    def table(self) -> pd.DataFrame:
        if self.folder.complete:
            return self.folder.read("table.csv")
        return build_table(self.folder) if len(self.windows) else pd.DataFrame()

    @cached_property
    def best(self) -> dict[str, list[str]]:
        """For each content, the fastest configuration and then its statistical ties."""
        found = winners(self.windows) if len(self.windows) else {}
        return {content: found[content] for content in self.folder.settings["contents"] if content in found}

    @property
    def winners(self) -> pd.DataFrame:
        rows = []
        for content, (best, *ties) in self.best.items():
            cell = self.table[(self.table["content"] == content) & (self.table["config"] == best)].iloc[0]
            more = f" and {len(ties) - _MOST_TIES_NAMED} more" if len(ties) > _MOST_TIES_NAMED else ""
            tied = ", ".join(ties[:_MOST_TIES_NAMED]) + more
            rows.append(
                (content, best, cell["mean_ms"], cell["ci_high_ms"] - cell["mean_ms"], tied or "none")
            )
        return pd.DataFrame(rows, columns=["content", "fastest", "mean_ms", "ci_ms", "tied_with"])

    @property
    def conditions(self) -> str:
        """What the answer rests on."""
        cache, origin, link = (self.folder.settings["scenario"][key] for key in ("cache", "origin", "link"))
        return (
            f"Measured with caches of {cache['memory_mib']:g} MiB in memory and {cache['fs_mib']:g} MiB on disk. "
            f"Emulated: origin {_channel(origin['latency_ms'], origin['megabytes_per_s'], 'MB/s')}; "
            f"link {_channel(link['round_trip_ms'], link['megabits_per_s'], 'Mbit/s')}; "
            f"disk {cache['fs_access_ms']:g} ms. A scenario file sets these."
        )

    @property
    def answer(self) -> str:
        if not self.best:
            return "No window has been measured yet."
        arms = self.windows[self.windows["config"].isin(self.folder.settings["arms"])]
        room = headroom(arms, self.folder.settings["shares"])
        if room is None:
            return "Too few rounds have been measured to name a winner."
        if len(self.best) == 1:
            content, best, mean_ms, ci_ms, tied = self.winners.iloc[0]
            rivals = "ahead of all others" if tied == "none" else f"statistically tied with {tied}"
            return (
                f"{best} is fastest on {content}, at {mean_ms:.3g} ± {ci_ms:.2g} ms (95% interval), {rivals}."
            )
        plain = headroom(self.windows[self.windows["config"] == "plain"], self.folder.settings["shares"])
        control = f" With no cache or compression it is {plain.best_fixed_ms:.3g} ms." if plain else ""
        everywhere = all(room.best_fixed in tied for tied in self.best.values())
        beaten = sum(room.best_fixed not in tied for tied in self.best.values())
        return (
            f"The best fixed configuration is {room.best_fixed}, at {room.best_fixed_ms:.3g} ms; the best one for "
            f"each content would give {room.oracle_ms:.3g} ms (a ratio of {room.best_fixed_ms / room.oracle_ms:.2f}). "
            + (
                "No configuration is significantly faster on any content."
                if everywhere
                else f"It is significantly beaten on {beaten} of {len(self.best)} contents."
            )
            + control
        )


def _heat_map(profile: Profile) -> Figure:
    settings = profile.folder.settings
    means = profile.table.pivot(index="config", columns="content", values="mean_ms")
    means = means.reindex(index=settings["configs"], columns=list(profile.best))
    rows, columns = means.shape
    figure = Figure(figsize=(min(10.5, 3.5 + 1.3 * columns), 1.5 + 0.23 * rows), layout="constrained")
    axes = figure.subplots()
    norm = LogNorm(np.nanmin(means), np.nanmax(means) * 1.0001)
    image = axes.imshow(means, cmap="cividis_r", norm=norm, aspect="auto")
    tilt: dict[str, Any] = {"rotation": 35, "ha": "left"} if columns > 4 else {}
    axes.set_xticks(range(columns), means.columns, fontsize=9, **tilt)
    axes.set_yticks(range(rows), means.index, fontsize=9)
    axes.xaxis.tick_top()
    for column, content in enumerate(means.columns):
        for row, (config, value) in enumerate(means[content].items()):
            tied = config in profile.best[content]
            if tied:
                axes.add_patch(
                    Rectangle((column - 0.48, row - 0.46), 0.96, 0.92, fill=False, lw=1.3, ec="black")
                )
            if columns <= _MOST_NUMBERED_COLUMNS and np.isfinite(value):
                color, weight = "black" if norm(value) < 0.45 else "white", "bold" if tied else "normal"
                axes.text(
                    column, row, format_cell(value), ha="center", va="center", c=color, size=8, weight=weight
                )
    bar = figure.colorbar(
        image, label="Latency (ms)", shrink=0.5, ticks=LogLocator(subs=(1, 2, 3, 5)), format="{x:g}"
    )
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    return figure


def write_profile_report(folder: ResultFolder) -> Path:
    profile = Profile(folder.path)
    page = Page(folder, "driftbed profile", profile.answer)
    for warning in (*profile.warnings, *folder.manifest.get("notes", ())):
        page.warning(warning)
    page.text(profile.conditions)
    if profile.best:
        page.heading("Winners")
        page.table(profile.winners)
        page.text("A tie is a configuration that the data cannot tell from the fastest, at 95% confidence.")
        page.figure(
            _heat_map(profile), "table", "Latency in ms. Frames mark each content's winner and its ties."
        )
        page.heading("Every cell")
        page.text(
            "Percentiles, hit rate, wire bytes and server CPU are for one request; the rest is for a window."
        )
        page.table(profile.table)
    rounds = int(profile.windows["round"].max()) + 1 if len(profile.windows) else 2
    return page.write(f"driftbed profile profile.json --seed {folder.settings['seed']} --rounds {rounds}")
