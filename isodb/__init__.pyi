from .errors import IsodbError as IsodbError
from .warehouse import session as session
