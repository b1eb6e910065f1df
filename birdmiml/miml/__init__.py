"""Multi-instance multi-label learners for any feature table."""

from lazy_loader import attach

__getattr__, __dir__, __all__ = attach(
    __name__, submod_attrs={"ecc": ["MIMLECC"], "refined_ecc": ["RefinedECC"]}
)
