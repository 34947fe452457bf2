"""The demos. Each is a program on the public API that writes its page beside itself."""
