"""The questions that users ask. Each sets up a call of the engine and reads its tally."""
