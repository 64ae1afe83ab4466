from .api import Backstory as Backstory
from .api.team import TeamStatus as TeamStatus
from .code.graph.calls import Callees as Callees
from .code.graph.calls import Callers as Callers
from .code.graph.calls import CallSite as CallSite
from .code.graph.entries import Entries as Entries
from .code.graph.impact import CallPath as CallPath
from .code.graph.impact import Impact as Impact
from .code.graph.unused import Unused as Unused
from .code.source import Location as Location
from .code.status import CodeStatus as CodeStatus
from .code.team.collection import Branch as Branch
from .core.errors import BackstoryError as BackstoryError
from .history.filters import Filters as Filters
from .history.filters import SessionFilter as SessionFilter
from .history.sync import IndexState as IndexState

__version__: str
