"""The web pages and the HTTP API. All that they do goes through the Python API."""
