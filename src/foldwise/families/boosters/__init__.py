"""LightGBM, XGBoost and CatBoost. Each is imported only once a model of its own is at hand."""
