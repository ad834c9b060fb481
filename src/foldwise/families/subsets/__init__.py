"""Best subset and stepwise selection."""
