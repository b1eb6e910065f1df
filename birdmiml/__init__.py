"""Find and name bird syllables in field recordings, learning from species lists alone."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
