from ._arrow import *
from ._hfile import *
from ._sources import *
