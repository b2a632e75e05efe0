from .extraction import extract as extract
from .points import Features as Features
from .settings import Dense as Dense
from .settings import Stip as Stip
from .storage import load_features as load_features
from .storage import save_features as save_features
