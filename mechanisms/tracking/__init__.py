"""One mode, followed through a motion: along rows, through a log, or step by step."""
