"""Would more rows help?"""
