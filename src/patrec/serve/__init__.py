"""A model at work: on a live stream of lines, or behind HTTP."""

from patrec.serve.drift import DriftState
from patrec.serve.stream.watcher import Update, Watcher, watch
from patrec.serve.web.running import create_app, serve

__all__ = ["DriftState", "Update", "Watcher", "create_app", "serve", "watch"]
