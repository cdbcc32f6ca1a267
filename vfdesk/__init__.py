"""Visual fields estimated from the eye's images, beside the measured ones."""

__version__ = "0.1.0"

RESEARCH_NOTICE = "vfdesk is research software and not a cleared medical device."
