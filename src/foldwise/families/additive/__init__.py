"""Linear, logistic and Cox models in which every number may bend."""
