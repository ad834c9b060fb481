"""An audit's plots."""
