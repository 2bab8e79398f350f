"""Find the few measurements that predict a diagnosis once age and sex are accounted for."""

import lazy_loader

# The names in __init__.pyi load on first use, so that the command line starts without scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
