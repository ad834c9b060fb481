"""What are a classifier's predictions worth, at each threshold?"""
