"""What each kind of model reads: a feed turns conversations into examples."""
