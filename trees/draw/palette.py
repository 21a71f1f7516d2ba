"""The colours of every picture, chosen to stay apart under colour blindness."""

import numpy as np

# Okabe and Ito's seven, then three of Paul Tol's muted set.
PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
    "#332288",
    "#882255",
    "#999933",
)
# Light to dark, so that it also reads in grey print.
RAMP = ("#f2d45c", "#86c98a", "#2fa3ab", "#2468a8", "#2a2a72")
INK = "#1c2430"
MUTED = "#566070"
FAINT = "#c5cbd3"
WHITE = "#ffffff"


def blend(colours: tuple[str, ...], position: float) -> str:
    """The colour at `position`, from 0 to 1, along evenly spaced stops."""
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in colours), strict=True)
    stops = np.linspace(0, 1, len(colours))
    return "#" + bytes(round(np.interp(position, stops, channel)) for channel in channels).hex()
