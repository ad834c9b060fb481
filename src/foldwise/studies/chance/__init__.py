"""Is a model better than chance?"""
