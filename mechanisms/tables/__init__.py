"""Tables as people keep them, in and out. Nothing here knows a mechanism."""
