"""`cl run`: starting agents on changes, within a budget, until each is proven or needs a person."""
