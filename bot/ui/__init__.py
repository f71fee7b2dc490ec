"""Discord interface code that the features share. It imports no feature."""
