"""What each function in the function table computes: at a point, over arrays, and over a range."""
