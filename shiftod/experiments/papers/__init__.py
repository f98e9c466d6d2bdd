"""What is particular to the two papers: their published values, claims and pictures."""
