"""Forward and inverse problems, and what a mode knows about itself."""
