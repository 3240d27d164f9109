"""A class or a contest, apart from the network: who may submit what, and hand-ins."""
