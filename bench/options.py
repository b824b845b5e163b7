from bench.configuration import Configuration as Options
from bench.configuration import verify

__all__ = ["Options", "verify"]
