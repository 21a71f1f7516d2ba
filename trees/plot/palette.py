"""The colours of every picture, chosen to stay apart under colour blindness."""

from functools import lru_cache

# Okabe and Ito's seven, and an indigo, a wine and a brown. Yellow, faint on white, comes last.
PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#332288",
    "#882255",
    "#661100",
    "#f0e442",
)
# Light to dark, so that it also reads in grey print.
RAMP = ("#f2d45c", "#86c98a", "#2fa3ab", "#2468a8", "#2a2a72")
INK = "#1c2430"
MUTED = "#566070"
GREY = "#a8abb0"
FAINT = "#d8dce1"
WHITE = "#ffffff"


@lru_cache(maxsize=1024)
def blend(colours: tuple[str, ...], position: float) -> str:
    """The colour at `position`, from 0 to 1, along evenly spaced stops."""
    stop = min(int(position * (len(colours) - 1)), len(colours) - 2)
    part = position * (len(colours) - 1) - stop
    channels = zip(bytes.fromhex(colours[stop][1:]), bytes.fromhex(colours[stop + 1][1:]), strict=True)
    return "#" + bytes(round(low + part * (high - low)) for low, high in channels).hex()
