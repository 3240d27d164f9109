"""The protocol's messages as bytes: protobuf for gRPC, and JSON lines."""
