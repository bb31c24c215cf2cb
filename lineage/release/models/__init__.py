"""Recording models, and tracing what has become of their rows."""
