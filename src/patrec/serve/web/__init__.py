"""The HTTP server. Only `running` may be imported without FastAPI."""
