"""`alpha network`: a small convolutional network takes a second look at what a few boosted trees propose."""
