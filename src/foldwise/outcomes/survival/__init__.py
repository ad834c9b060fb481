"""The time to an event, which at a horizon is an outcome of two classes with weights."""
