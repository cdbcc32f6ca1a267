"""Visual fields estimated from the eye's images, beside the measured ones."""

import os

__version__ = "0.2.0"

RESEARCH_NOTICE = "vfdesk is research software and not a cleared medical device."
SIMULATED_NOTICE = "SIMULATED, not clinical evidence"

# Both libraries report to their makers unless told so before they load. ONNX Runtime's own call for it comes
# too late: by then it has made a lasting device ID and queued an event.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# PySide would make each class at its first use, and crashes if two threads ask for the same one at once.
os.environ["PYSIDE6_OPTION_LAZY"] = "0"
