"""The GPU back end: PyTorch over large tiles, with Triton for what it cannot fuse."""
