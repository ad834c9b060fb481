"""Is one model really better than another?"""
