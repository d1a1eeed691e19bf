"""How skfs's objects are stored. Earlier formats are imported only to open one."""

from ._old_modules import answer_old_imports
from ._pickling import Versioned, VersionedEstimator, publish, record
