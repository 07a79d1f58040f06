"""Where the quadratic work is done: a protocol of whole reductions, and what drives them."""
