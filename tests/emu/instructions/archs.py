"""The emulator's archs, as the tests know them."""

from dataclasses import dataclass

from .manual import Family
from .reals import FNUZ_FORMATS, OCP_FORMATS


@dataclass(frozen=True)
class Arch:
    name: str
    family: Family

    @property
    def lanes(self):
        """By default. RDNA also runs waves of 64."""
        return 64 if self.family == Family.CDNA else 32

    @property
    def formats(self):
        return FNUZ_FORMATS if self.name == "gfx942" else OCP_FORMATS


ARCHS = [
    Arch("gfx942", Family.CDNA),
    Arch("gfx950", Family.CDNA),
    Arch("gfx90a", Family.CDNA),
    Arch("gfx1100", Family.RDNA3),
    Arch("gfx1201", Family.RDNA4),
]
