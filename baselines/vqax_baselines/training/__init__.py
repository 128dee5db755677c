"""What `train` is made of: choosing rows, the run folder, and the loop that fits the paper's systems."""
