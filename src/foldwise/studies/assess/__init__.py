"""How well will a model do on new data?"""
