"""The public classes, which join a description to what the layers below can do with it."""
