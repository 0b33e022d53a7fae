"""Keeps afr's dependencies from reporting to their makers."""

import os
import sys

_SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",  # also keeps details of this machine out of a download's user agent
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_XET_TELEMETRY_ENABLED": "0",
}


def turn_off_telemetry() -> None:
    """The libraries read these variables as they load, and child processes inherit them."""
    os.environ.update(_SWITCHES)
    # The user's program may have loaded them before afr.
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
    if hub_constants := sys.modules.get("huggingface_hub.constants"):
        vars(hub_constants)["HF_HUB_DISABLE_TELEMETRY"] = True
