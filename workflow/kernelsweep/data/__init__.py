"""Where rows come from: generators and users' files."""
