"""Our side of each row. It calls the product as training and prediction do, and never imports PyTorch."""
