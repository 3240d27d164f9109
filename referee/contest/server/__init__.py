"""The contest server and its client. The client runs on any system."""

import os

# Before gRPC loads: its own messages would break the log's format, and double a client's errors.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
