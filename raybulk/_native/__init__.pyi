from ._arrow import *
from ._groups import *
from ._hfile import *
from ._mapping import *
from ._runs import *
from ._scan import *
from ._sources import *
from ._sstable import *
