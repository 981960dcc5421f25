"""`cl ui`: a local web page for reviewing, deciding and landing."""
