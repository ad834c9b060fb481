"""Workers, progress and checkpoints. None of them changes an answer."""
