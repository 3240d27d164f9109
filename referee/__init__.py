"""A tournament and referee service for the TIC card games. Bots import `referee.kit`."""

__version__ = "0.3.0"
