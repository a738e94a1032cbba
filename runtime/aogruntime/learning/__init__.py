"""Training: runs a plan's training steps on labelled images."""
