"""Support for the book's pages and notebooks. It is no part of the public API.

Importing this package stays cheap: each name is loaded from its module when a page first uses it.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "_text": ("say", "table"),
    "_style": ("figure", "bandwidth_axis", "COLOURS", "INK"),
    "_stored": ("stored_runs", "stored_benchmark", "by_architecture", "live_check"),
    "_misses": ("by_chance", "misses", "missed_networks", "reweighted"),
    "_figures": ("convergence", "convergence_panels"),
    "_examples": ("geometry", "two_groups", "hidden_layers", "protocol_variants", "radial_cka"),
    "_explorers": ("kernel_explorer", "study_explorer"),
    "_verdicts": ("check", "rejected", "theory_verdicts", "claim_verdicts"),
    "_citation": ("bibtex",),
    "_parameters": ("check_parameters", "numbers"),
    "_notebooks": ("datasets", "train", "representations", "save_json"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
