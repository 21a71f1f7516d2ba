"""Single decision trees: ID3, C4.5, CART and our own, on one compiled grower.

`__init__.pyi` lists the public names. Each loads on first use, so importing the package costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
