"""The live stream and the HTTP server."""
