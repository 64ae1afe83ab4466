from .api import Backstory as Backstory
from .core.errors import BackstoryError as BackstoryError
from .history.filters import Filters as Filters
from .history.filters import SessionFilter as SessionFilter
from .history.sync import IndexState as IndexState

__version__: str
