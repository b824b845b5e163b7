"""What is verified: networks, properties, their files, attacks and generated families."""
