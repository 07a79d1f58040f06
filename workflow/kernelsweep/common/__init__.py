"""What every layer uses: arrays, threads, memory, costs, messages and files."""
