"""`alpha template`: a regularised linear filter, for when examples are few."""
